/* Other keys for the rows of a weight that has been read. */
#pragma once

#include "view/browser/weighings.h"

/* Sets its sections and the keys that it offers. */
void weighing_start_grouping(struct browser_weight *weighing);
/* As --sort does, with some of the offered keys; NULL is for the usual ones. */
void weighing_regroup(struct browser_weight *weighing, const char *sort);
/* The offered key of that name, or NULL. */
const struct sort_key *weighing_key(const struct browser_weight *weighing, const char *name);
/* The one that is the same key, or NULL. */
const struct sort_key *keys_find(const sort_keys *keys, const struct sort_key *wanted);
