/*
 * Preloaded, it fails the allocation whose number is in FAIL_AT, once. With no FAIL_AT, it writes
 * how many there were to standard error at the end.
 */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* NOLINTBEGIN(*-reserved-identifier,cert-dcl*): glibc's own names for its allocator. */
void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *old, size_t size);
/* NOLINTEND(*-reserved-identifier,cert-dcl*) */

static atomic_long made;
static long fail_at = -1;

__attribute__((constructor)) static void start(void)
{
	const char *number = getenv("FAIL_AT");

	made = 0;
	if (number)
		fail_at = strtol(number, NULL, 10);
}

__attribute__((destructor)) static void finish(void)
{
	if (fail_at < 0)
		fprintf(stderr, "allocations: %ld\n", (long)made);
}

static bool must_fail(const void *caller)
{
	Dl_info place;

	if (made++ != fail_at)
		return false;
	/* In elfutils 0.188, this function itself crashes when an allocation fails. */
	if (dladdr(caller, &place) && place.dli_sname &&
	    !strcmp(place.dli_sname, "dwarf_getaranges"))
		return false;
	errno = ENOMEM;
	return true;
}

void *malloc(size_t size)
{
	return must_fail(__builtin_return_address(0)) ? NULL : __libc_malloc(size);
}

void *calloc(size_t count, size_t size)
{
	return must_fail(__builtin_return_address(0)) ? NULL : __libc_calloc(count, size);
}

void *realloc(void *old, size_t size)
{
	return must_fail(__builtin_return_address(0)) ? NULL : __libc_realloc(old, size);
}
