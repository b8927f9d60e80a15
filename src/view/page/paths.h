/*
 * The call paths of all of a page's profiles, as one tree. To fit the page, the lightest can be
 * folded into a "[merged]" under the last caller that is kept.
 */
#pragma once

#include "analysis/profile/places.h"

struct page_path;
struct paths;

/* With `compares`, functions are told apart by their name and their file's short name alone. */
struct paths *paths_new(bool compares);
void paths_free(struct paths *paths);

/* Call it before the entries of each profile. */
void paths_start_profile(struct paths *paths, struct session *session);
/* The entry's path, under its thread's name unless it compares. `share` is of its profile. */
struct page_path *paths_add(struct paths *paths, const struct profile_entry *entry, double share);

/* How many paths have at least this share. */
size_t paths_count(const struct paths *paths, double least_share);
/* Starts on a new rendering, in which paths under this share are merged. */
void paths_prune(struct paths *paths, double least_share);
/* The number on the page of the path, or of what it is merged into. */
uint32_t paths_number(struct paths *paths, struct page_path *path, bool *is_merged);
/* The members "functions", "callers" and "callees", with all that has been given a number. */
void out_paths(struct outbuf *out, const struct paths *paths);
