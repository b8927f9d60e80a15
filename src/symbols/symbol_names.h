/* Questions of names that take a pass over all symbols, and so are rarely asked. */
#pragma once

#include "symbols/binary.h"

/* The name is as the file spells it, so mangled. `start` is that of the first that has it. */
bool binary_find_named(struct binary *binary, const char *name, uint64_t *start);

/* The source file of the static function that starts there, by the symbol table; or NULL. */
const char *binary_file_of_static(struct binary *binary, uint64_t start);

/* "parse" is short for "parse.part.0", "parse(int)", "parse<T>" and "json::parse". */
bool name_is_short_for(const char *name, const char *whole);
/* Whether it is worth offering to somebody who typed `name` and found nothing. */
bool name_is_near(const char *name, const char *known);
