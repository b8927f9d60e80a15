/*
 * The call paths that a page lists: the nodes of one call tree over all of its profiles, as far as
 * they have some least share of any one. Lighter ones are never worked out: their entries go to a
 * "[merged]" under the last caller that is kept.
 */
#pragma once

#include "analysis/profile/places.h"

struct page_paths;

/* With `compares`, functions are told apart by their name and their file's short name alone. */
struct page_paths *paths_new(bool compares);
void paths_free(struct page_paths *paths);

/*
 * Adds a profile: the tally's weights or, with `counts_spans`, its counts. Returns the number of
 * its first entry, which the others follow. There may be two sessions.
 */
uint32_t paths_add(struct page_paths *paths, struct session *session, const struct tally *tally,
		   bool counts_spans);
/* After the last profile. An entry's path starts with its thread's name, unless it compares. */
void paths_find(struct page_paths *paths, size_t most);

double paths_least_share(const struct page_paths *paths);
/* How many have that share. */
size_t paths_count(const struct page_paths *paths);
/* Raises it until they are fewer. There must be some. */
void paths_merge_more(struct page_paths *paths);

/* Starts on a new rendering. */
void paths_forget_numbers(struct page_paths *paths);
/* The number on the page of an entry's path, or of what that is merged into. */
uint32_t paths_number(struct page_paths *paths, uint32_t entry, bool *is_merged);
/* The number on the page of the function of a frame of the first session; 0 if it has none. */
uint32_t paths_function_number(const struct page_paths *paths, const struct frame *frame);
/* For one that is not merged: how many calls above its path's end is the function that has its
 * Self. */
uint32_t paths_self_height(const struct page_paths *paths, uint32_t entry);
/* The members "functions", "callers" and "callees", with all that has been given a number. */
void out_paths(struct outbuf *out, const struct page_paths *paths);
