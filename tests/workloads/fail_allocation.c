/*
 * Preloaded, it fails the allocation whose number is in FAIL_AT, once. With no FAIL_AT, it writes
 * how many there were to standard error at the end. If FAIL_WITHIN names a library's function,
 * only the allocations made under that function are numbered.
 */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <execinfo.h>
#include <link.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

/* NOLINTBEGIN(*-reserved-identifier,cert-dcl*): glibc's own names for its allocator. */
void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *old, size_t size);
/* NOLINTEND(*-reserved-identifier,cert-dcl*) */

enum {
	CALLERS = 16
};

static atomic_long made;
static long fail_at = -1;
static uintptr_t within_start, within_size;

static void narrow_to(const char *name)
{
	void *function = dlsym(RTLD_DEFAULT, name), *caller;
	const ElfW(Sym) * symbol;
	Dl_info place;

	/* The first backtrace allocates. */
	backtrace(&caller, 1);
	if (!dladdr1(function, &place, (void **)&symbol, RTLD_DL_SYMENT))
		abort();
	within_start = (uintptr_t)function;
	within_size = symbol->st_size;
}

__attribute__((constructor)) static void start(void)
{
	const char *number = getenv("FAIL_AT"), *function = getenv("FAIL_WITHIN");

	if (function)
		narrow_to(function);
	made = 0;
	if (number)
		fail_at = strtol(number, NULL, 10);
}

__attribute__((destructor)) static void finish(void)
{
	if (fail_at < 0)
		fprintf(stderr, "allocations: %ld\n", (long)made);
}

static bool is_within(void)
{
	void *callers[CALLERS];

	for (int left = backtrace(callers, CALLERS); left--;)
		if ((uintptr_t)callers[left] - within_start < within_size)
			return true;
	return false;
}

static bool must_fail(void)
{
	if ((within_size && !is_within()) || made++ != fail_at)
		return false;
	errno = ENOMEM;
	return true;
}

void *malloc(size_t size)
{
	return must_fail() ? NULL : __libc_malloc(size);
}

void *calloc(size_t count, size_t size)
{
	return must_fail() ? NULL : __libc_calloc(count, size);
}

void *realloc(void *old, size_t size)
{
	return must_fail() ? NULL : __libc_realloc(old, size);
}
