/* What the tables of `report` and `diff` share. `separator` is that of -t, or NULL. */
#pragma once

#include "base/outbuf.h"
#include "base/vec.h"

struct heading {
	const char *text; /* unescaped */
	int width;	  /* as for out_pad() */
	bool is_unpadded; /* only its underline has that width */
	bool is_cut;	  /* to that width */
};

typedef VEC(struct heading) heading_list;

/* A comment with the headings and, with no separator, one that underlines them. */
void out_headings(struct outbuf *out, const heading_list *headings, const char *separator);
/* Cuts what was written since `start` to at most `width` bytes, between characters. */
void out_cut(struct outbuf *out, size_t start, int width);
/* What goes before a row's cell. */
void out_cell_gap(struct outbuf *out, bool is_first, const char *separator);
/* Puts a '.' wherever what was written since `start` would pass for the separator. */
void hide_separator(struct outbuf *out, size_t start, const char *separator);
