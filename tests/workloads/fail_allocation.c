/*
 * Preloaded, it fails the allocation whose number is in FAIL_AT, once. With no FAIL_AT, it writes
 * how many there were to standard error at the end. If FAIL_WITHIN names a library's function,
 * only the allocations made under that function are numbered. With SPARE_CURSES, none that is
 * made under ncurses fails.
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
#include <string.h>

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
static bool spares_curses;

static void narrow_to(const char *name)
{
	void *function = dlsym(RTLD_DEFAULT, name);
	const ElfW(Sym) * symbol;
	Dl_info place;

	if (!dladdr1(function, &place, (void **)&symbol, RTLD_DL_SYMENT))
		abort();
	within_start = (uintptr_t)function;
	within_size = symbol->st_size;
}

__attribute__((constructor)) static void start(void)
{
	const char *number = getenv("FAIL_AT"), *function = getenv("FAIL_WITHIN");
	void *caller;

	spares_curses = getenv("SPARE_CURSES");
	/* The first backtrace allocates. */
	if (function || spares_curses)
		backtrace(&caller, 1);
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

static bool is_in_curses(void)
{
	void *callers[CALLERS];
	Dl_info place;

	for (int left = backtrace(callers, CALLERS); left--;)
		if (dladdr(callers[left], &place) && (strstr(place.dli_fname, "/libncurses") ||
						      strstr(place.dli_fname, "/libtinfo")))
			return true;
	return false;
}

static bool must_fail(void)
{
	if ((within_size && !is_within()) || made++ != fail_at || (spares_curses && is_in_curses()))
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
