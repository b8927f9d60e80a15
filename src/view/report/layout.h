/* What the tables of `report` and `diff` share. `separator` is that of -t, or NULL. */
#pragma once

#include "base/outbuf.h"
#include "base/vec.h"

struct heading {
	const char *text; /* unescaped */
	int width;	  /* as for out_pad() */
};

typedef VEC(struct heading) heading_list;

/* A comment with the headings and, with no separator, one that underlines them. */
void out_headings(struct outbuf *out, const heading_list *headings, const char *separator);
/* What goes before a row's cell. */
void out_cell_gap(struct outbuf *out, bool is_first, const char *separator);
/* Puts a '.' wherever what was written since `start` would pass for the separator. */
void hide_separator(struct outbuf *out, size_t start, const char *separator);
