/* One weight both with and without its idle time, from one pass. */
#pragma once

#include "view/report/reading.h"

/* All zeros is one that has only what was read. It must not move once it has started. */
struct idle_versions {
	struct span_observer observer;
	const struct reading *reading;
	struct profile_options kept;
	const struct report_options *options;
	sort_keys keys; /* as they were read */

	/* Of the spans that are marked idle, even those that a filter left without an entry. */
	struct amount total, unobserved;
	size_t thread_count;
	VEC(bool) is_counted; /* by thread */

	/* For a weight that hides idle time itself: the other way round, once that is asked for. */
	struct reading other;
};

/* Before the pass. Adds to `kept` what it needs. */
void idle_versions_start(struct idle_versions *self, const struct reading *reading,
			 const struct report_options *options, struct profile_options *kept);
void idle_versions_free(struct idle_versions *self);

/* A copy of one of the reading's tallies. The caller frees its list of entries. */
struct tally idle_version_of(struct idle_versions *self, const struct tally *whole,
			     enum idle_choice choice);
