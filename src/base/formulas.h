/* Keeps a spreadsheet from running text as a formula, by starting its cell with a "'". */
#pragma once

#include "base/outbuf.h"

/* `cell` has been escaped, so it has none of the tabs and line ends that may come before one. */
bool would_be_formula(const char *cell);

/* For whole lines of unquoted cells. Numbers stay as they are. */
void defuse_formulas(struct outbuf *lines, const char *separator);
