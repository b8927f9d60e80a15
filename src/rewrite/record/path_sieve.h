/*
 * Picks, from the paths of every process, those of the watched threads.
 *
 * A call's path and its raw entry are made one straight after the other, in either order, though
 * the thread may be preempted or moved between them. Only watched threads have entries. So a path
 * passes only if, among all that is known of its tid in time order, its neighbour is an entry to
 * the same call. Births and deaths stand in that order too, and so part the owners of a reused tid.
 */
#pragma once

#include "base/outbuf.h"
#include "base/vec.h"
#include "rewrite/record/drained_records.h"

struct sieve_item;

/* All zeros is an empty one. */
struct path_sieve {
	VEC(struct sieve_item) items;
	struct outbuf paths, earlier_paths, passed;
	uint64_t latest_time;
	uint64_t entries_without_path;
	bool has_missed_births; /* or deaths; the caller sets it */
};

/* In any order. What belongs together may come a round apart, or more if nothing lies between. */
void sieve_add_path(struct path_sieve *sieve, const struct identified_sample *path, uint32_t call);
void sieve_add_entry(struct path_sieve *sieve, const struct identified_sample *entry,
		     uint32_t call);
void sieve_add_birth_or_death(struct path_sieve *sieve, uint32_t tid, uint64_t time);

/*
 * The samples that pass, in time order; valid until the next call. One that has waited for its
 * entry gets a time just before that, since readers may have gone past its own.
 */
struct bytes sieve_end_round(struct path_sieve *sieve);
/* With those that still wait. */
uint64_t sieve_entries_without_path(const struct path_sieve *sieve);
void sieve_free(struct path_sieve *sieve);
