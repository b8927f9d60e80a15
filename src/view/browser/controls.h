/* What the browser's table, its list of functions and its annotations do alike. */
#pragma once

#include "view/browser/screen.h"
#include "view/browser/weighings.h"

static inline size_t next_in_ring(size_t at, size_t count, bool is_backwards)
{
	return (at + (is_backwards ? count - 1 : 1)) % count;
}

/* The index of the section that is of this event, which may be NULL; or else 0. */
size_t weighing_section_of(const struct browser_weight *weighing, const struct event *event);

/* `share` is a percentage. */
enum style style_of_share(double share);
/*
 * For a text that is drawn at `x` and has a path from the byte `start` on. Paths differ at their
 * ends, so one that the screen's edge would cut loses its beginning instead.
 */
void fit_path(struct outbuf *text, size_t start, int x);
/* Shows texts that are not yet escaped, each as a paragraph. */
void show_paragraphs(const char *title, const char *const *texts, size_t count);
