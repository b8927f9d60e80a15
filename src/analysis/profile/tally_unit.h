/* What a tally's weights measure, for the views that spell a unit. */
#pragma once

#include "analysis/profile/profile.h"
#include "format/generic_events.h"

static inline bool tally_is_cpu_time(const struct tally *tally)
{
	return tally->event && !strcmp(tally->weight_name, DEFAULT_WEIGHT) &&
	       attr_is_clock(&tally->event->attr);
}

/* The periods of a clock, and of perf's off-CPU samples, are time, though perf prints counts. */
static inline enum weight_unit tally_unit(const struct tally *tally)
{
	bool is_off_cpu = tally->event && tally->event->layout.is_off_cpu &&
			  !strcmp(tally->weight_name, DEFAULT_WEIGHT);

	return tally_is_cpu_time(tally) || is_off_cpu ? UNIT_NANOSECONDS : tally->weight->unit;
}

/* Of the columns of one table, which a title adds up. */
static inline enum weight_unit tallies_unit(const struct tally *const *tallies, size_t count)
{
	for (size_t i = 1; i < count; i++)
		if (tally_unit(tallies[i]) != tally_unit(tallies[0]))
			return UNIT_COUNT;
	return tally_unit(tallies[0]);
}
