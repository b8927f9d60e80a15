/* Integer types and small macros that every file uses. */
#pragma once

#include <inttypes.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/param.h> /* MIN, MAX */

#define CACHE_LINE 64
#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
#define likely(condition) __builtin_expect(!!(condition), 1)
#define unlikely(condition) __builtin_expect(!!(condition), 0)
#define PRINTF_LIKE(format_at, first_at) __attribute__((format(printf, format_at, first_at)))
#define ALWAYS_INLINE static inline __attribute__((always_inline))
#define NEVER_INLINE __attribute__((noinline))

/* The `type` whose `member` is at `pointer`. The comparison has the compiler check the types. */
#define container_of(pointer, type, member)                                                        \
	((void)sizeof((pointer) == &((type *)0)->member),                                          \
	 (type *)((char *)(pointer)-offsetof(type, member)))

/* Calls `release(&variable)` when the variable leaves its scope. */
#define scoped(release) __attribute__((cleanup(release)))

#define NS_PER_US UINT64_C(1000)
#define NS_PER_MS UINT64_C(1000000)
#define NS_PER_SECOND UINT64_C(1000000000)

/* Borrowed bytes. */
struct bytes {
	const uint8_t *data;
	size_t size;
};

static inline double percent_of(uint64_t part, uint64_t whole)
{
	return whole ? 100.0 * (double)part / (double)whole : 0;
}
