/* What every unit test includes first. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/error.h"

/* The next number of a seeded sequence, for property tests. */
uint64_t next_random(uint64_t *seed);
void assert_succeeds(struct error *error);
/* Fails unless there is an error whose message holds `words`; frees it. */
void assert_fails_with(struct error *error, const char *words);
