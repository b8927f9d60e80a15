/* Allocation that does not return NULL. A size taken from input is checked before it gets here. */
#pragma once

#include <stdlib.h>
#include <string.h>

#include "base/common.h"

/* Defined by the program that links the library, which alone decides how a process ends. */
_Noreturn void out_of_memory(void);

#define RETURNS_MEMORY __attribute__((returns_nonnull, warn_unused_result))

RETURNS_MEMORY void *xmalloc(size_t size);
RETURNS_MEMORY void *xcalloc(size_t count, size_t size);
RETURNS_MEMORY void *xreallocarray(void *old, size_t count, size_t size);
RETURNS_MEMORY void *xmemdup(const void *data, size_t size);
RETURNS_MEMORY char *xstrdup(const char *text);
RETURNS_MEMORY char *xstrndup(const char *text, size_t most);
RETURNS_MEMORY PRINTF_LIKE(1, 2) char *xasprintf(const char *format, ...);

static inline void free_indirect(void *variable)
{
	free(*(void **)variable);
}

#define autofree scoped(free_indirect)
