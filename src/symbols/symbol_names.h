/* Looking a symbol up by its name, which takes a pass over them all. For messages. */
#pragma once

#include "symbols/binary.h"

/* The name is as the file spells it, so mangled. `start` is that of the first that has it. */
bool binary_find_named(struct binary *binary, const char *name, uint64_t *start);

/* "parse" is short for "parse.part.0", "parse(int)", "parse<T>" and "json::parse". */
bool name_is_short_for(const char *name, const char *whole);
/* Whether it is worth offering to somebody who typed `name` and found nothing. */
bool name_is_near(const char *name, const char *known);
