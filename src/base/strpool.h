/* Interned strings: within a pool, equal text is the same pointer. Thread-safe. */
#pragma once

#include "base/common.h"

struct strpool *strpool_new(void);
void strpool_free(struct strpool *pool);

/* The pool's copy, ended by a NUL, which lives as long as the pool. */
const char *strpool_intern(struct strpool *pool, const char *text, size_t length);
const char *strpool_add(struct strpool *pool, const char *text);
