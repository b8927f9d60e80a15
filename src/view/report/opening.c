#include "view/report/opening.h"

#include "analysis/chains/critical_path.h"
#include "analysis/locks/lock_waits.h"
#include "analysis/profile/tally_unit.h"
#include "format/core_events.h"
#include "view/why/serving.h"

static void look_at_command(struct history_sink *sink, const struct histories *histories,
			    struct error *lack)
{
	struct opening *opening = container_of(sink, struct opening, sink);
	const struct thread_history *command = lack ? NULL : histories_command(histories);

	error_free(lack); /* The weights tell of it. */
	opening->is_of_command = command && command->thread->exit_time != NO_TIME &&
				 !command_only_waits(histories, command);
}

void opening_start(struct opening *opening, struct session *session)
{
	*opening = (struct opening){ .sink = { look_at_command } };
	if (schedule_has_switches(session->header))
		opening->consumer = histories_open(session, &opening->sink);
}

void opening_free(struct opening *opening)
{
	if (opening->consumer)
		consumer_free(opening->consumer);
	opening->consumer = NULL;
}

static bool is_filled(const struct tally *tally, const char *weight)
{
	return tally->entries.count && tally->total.weight && !strcmp(tally->weight_name, weight);
}

static const struct tally *tally_named(const tally_candidates *tallies, const char *weight)
{
	vec_each(tally, tallies)
		if (is_filled(*tally, weight))
			return *tally;
	return NULL;
}

static bool samples_cpu(const struct header *header, const struct tally *tally)
{
	return tally_is_cpu_time(tally) || event_counts_cycles(header, tally->event);
}

const struct tally *opening_event(const struct header *header, const tally_candidates *tallies)
{
	const struct tally *best = NULL;

	vec_each(each, tallies) {
		const struct tally *tally = *each;

		if (!is_filled(tally, DEFAULT_WEIGHT))
			continue;
		if (samples_cpu(header, tally))
			return tally;
		if (!best || (best->event->attr.type == PERF_TYPE_TRACEPOINT &&
			      (tally->event->attr.type != PERF_TYPE_TRACEPOINT ||
			       tally->total.count > best->total.count)))
			best = tally;
	}
	return best;
}

/* Of a recording that does not follow its threads' waits. */
static const struct tally *choose_without_waits(const struct header *header,
						const tally_candidates *tallies)
{
	const struct tally *event = opening_event(header, tallies);
	const struct tally *locks = tally_named(tallies, "lock-time");
	const struct tally *timed = lock_waits_are_recorded(header, LOCK_IN_KERNEL) && locks
					    ? locks
					    : tally_named(tallies, "syscall-time") ?: locks;

	if (timed)
		return event && tally_is_cpu_time(event) &&
				       event->total.weight > timed->total.weight
			       ? event
			       : timed;
	if (event && samples_cpu(header, event))
		return event;
	return tally_named(tallies, "alloc-bytes") ?: event;
}

const struct tally *opening_choose(const struct opening *opening, const struct header *header,
				   const tally_candidates *tallies)
{
	const char *const weights[] = { "call-time",
					opening->is_of_command ? "critical-path" : "wait-chain",
					"wait-chain", "off-cpu" };

	for (size_t i = 0; i < ARRAY_SIZE(weights); i++) {
		const struct tally *tally = tally_named(tallies, weights[i]);

		if (tally)
			return tally;
	}
	return choose_without_waits(header, tallies);
}
