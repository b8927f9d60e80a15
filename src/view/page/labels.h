/*
 * The labels of a tally's entries, as the page lists them: the values of each label, and the sets
 * of values that occur together. The thread's name is the first label of every weight. A label's
 * lightest values may be taken together as one, which keeps every total exact.
 */
#pragma once

#include "analysis/profile/profile.h"
#include "view/why/links.h"

enum {
	LABEL_SET_BITS = 14 /* the number of a set fits in these */
};

struct page_labels;

/* Entries with different marks are in different sets. `marks` may be NULL. */
struct page_labels *labels_new(const struct tally *tally, const struct why_marks *marks);
/* Takes NULL. */
void labels_free(struct page_labels *labels);

uint32_t labels_set_of(const struct page_labels *labels, uint32_t entry);
/* Takes more values together, and renumbers the sets. False if no label has more than `fewest`. */
bool labels_merge_more(struct page_labels *labels, size_t fewest);

/* The members "labels", "labelsLeftOut", "sets" and, with marks, "setMarks". */
void out_labels(struct outbuf *out, const struct page_labels *labels);
