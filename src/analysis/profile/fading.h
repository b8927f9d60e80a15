/*
 * Fading, for a live view: a span keeps 7/8 of its weight for each step of its age, as a row of
 * `perf top` does at each refresh. A long span fades part by part. The fold runs as always, while
 * an observer adds up the faded amounts, which then replace those of the entries.
 */
#pragma once

#include "analysis/profile/profile.h"

/* What is worked out from a whole recording, as chains and idle time are, does not fade. */
static inline bool fading_applies(struct fading fading, const struct weight *weight,
				  const struct session *session)
{
	return fading.step && !weight->looks_back && session->idle != IDLE_HIDDEN;
}

/* In whole steps. */
uint64_t fading_age(const struct fading *fading, uint64_t time);

struct span_observer *fader_new(struct fading fading, size_t tally_count);
void fader_free(struct span_observer *observer);
/* Samples of one moment, or one step, that have been added up already. */
void fader_add(struct span_observer *observer, size_t tally, const struct profile_entry *entry,
	       uint64_t time, struct amount amount);
/* After the pass. Entries that have faded to nothing leave their tallies. */
void fader_apply(struct span_observer *observer, struct tally *tallies);
