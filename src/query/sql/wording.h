/* Reads a query's words for the two places where SQLite's signed integers would mislead. */
#pragma once

#include "base/arena.h"
#include "base/outbuf.h"
#include "base/vec.h"

struct wording {
	/*
	 * The query, with each number from 2^63 up as the text that the tables hold for it (see
	 * unsigned.h), unless it is an operand of arithmetic. It has the same lines.
	 */
	struct outbuf text;
	string_list operands; /* the names that it does arithmetic on */
	struct arena arena;
};

struct wording wording_of(const char *query);
void wording_free(struct wording *wording);
