#include "analysis/schedule/state_totals.h"

#include "analysis/recording_scope.h"

static const char *why_unknown(const struct session *session)
{
	if (scope_leaves_out_cpus(session->header))
		return "threads may have run on CPUs that -C left out";
	if (session->quality.lost || session->quality.lost_side_records)
		return "events were lost during it";
	return "the threads' return to a CPU was not recorded; 'dwell record --off-cpu' records it";
}

static const char *why_wakeups_are_missing(const struct session *session,
					   const struct schedule_sink *sink)
{
	if (scope_leaves_out_cpus(session->header))
		return "they were on CPUs that -C left out";
	if (sink->has_readings)
		return "threads ended too soon after them; 'dwell record --off-cpu -a' records "
		       "them all";
	return "'dwell record --off-cpu' tells sleep from waiting for a CPU";
}

void state_totals_tell_doubts(const struct state_totals *self, const struct session *session,
			      const struct schedule_sink *sink, const struct running_time *running)
{
	uint64_t unknown = self->by_state[STATE_UNKNOWN];
	uint64_t unsplit =
		self->by_state[STATE_ASLEEP_OR_RUNNABLE] + self->by_state[STATE_ON_IO_OR_RUNNABLE];

	if (unknown > self->total / 100)
		report_warning(session->reporter,
			       "%.1f%% of the time is shown as [waiting or running], because %s",
			       percent_of(unknown, self->total), why_unknown(session));
	if (unsplit > self->total / 20)
		report_warning(session->reporter,
			       "%.1f%% of the time is in waits that may have been runnable, since "
			       "their wake-ups were not recorded: %s",
			       percent_of(unsplit, self->total),
			       why_wakeups_are_missing(session, sink));
	if (self->by_state[STATE_RUNNING] && running_time_is_estimated(running))
		report_warning(
			session->reporter,
			"%s leaves out some running time, and how much is estimated from the "
			"highest clock rate that was seen; -e cpu-clock measures it",
			running->event->name);
}

struct error *schedule_lacks_running(const struct session *session,
				     const struct schedule_sink *sink)
{
	if (!sink->has_only_waits)
		return NULL;
	return error_new("%s was rewritten by inject, and has kept its waits but not the time "
			 "between; use the original",
			 session->header->name);
}
