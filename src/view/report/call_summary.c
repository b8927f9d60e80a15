#include "view/report/call_summary.h"

#include "analysis/calls/call_time.h"
#include "analysis/calls/timed_calls.h"
#include "analysis/syscalls/latency.h"
#include "base/compare.h"
#include "base/text.h"
#include "model/chosen_calls.h"
#include "view/report/words.h"

enum {
	POWERS_OF_TWO = 64,
	LONGEST_BAR = 40,
	DURATION_WIDTH = 11,
};

struct call_distribution {
	struct latency returned;
	VEC(uint64_t) durations; /* percentiles are exact, as --slower-than's are */
	uint64_t unfinished[CALL_OUTCOME_COUNT];
};

static uint64_t percentile(const struct call_distribution *calls, uint32_t percent)
{
	return call_limit_length((struct call_limit){ .millionths = percent * 10000 },
				 calls->durations.items, calls->durations.count);
}

static void out_figure(struct outbuf *out, const char *name, uint64_t duration)
{
	out_printf(out, ", %s ", name);
	out_weight(out, duration, UNIT_NANOSECONDS);
}

static void out_histogram(struct outbuf *out, const struct latency *latency)
{
	uint64_t counts[POWERS_OF_TWO], most = 1;
	unsigned first = POWERS_OF_TWO, last = 0;

	latency_histogram(latency, counts);
	for (unsigned i = 0; i < POWERS_OF_TWO; i++) {
		if (!counts[i])
			continue;
		first = MIN(first, i);
		last = i;
		most = MAX(most, counts[i]);
	}
	for (unsigned i = first; i <= last; i++) {
		scoped(outbuf_free) struct outbuf from = { 0 };

		out_weight(&from, UINT64_C(1) << i, UNIT_NANOSECONDS);
		out_printf(out, "#   from %*s %9" PRIu64 "%s", DURATION_WIDTH, outbuf_string(&from),
			   counts[i], counts[i] ? " " : "");
		/* Rounded up, so that one slow call shows. */
		out_repeat(out, '*', (ptrdiff_t)((counts[i] * LONGEST_BAR + most - 1) / most));
		out_char(out, '\n');
	}
}

static void out_distribution(struct outbuf *out, const char *function,
			     const struct call_distribution *calls)
{
	static const char *const reasons[CALL_OUTCOME_COUNT] = {
		[CALL_TAIL_CALLED] = "left by a jump to code whose return is not seen",
		[CALL_UNWOUND] = "left with no return, as by an exception or longjmp",
		[CALL_STILL_OPEN] = "no return by the end of the thread or the recording",
		[CALL_NO_ENTRY] = "began unseen, as before the recording or a fork",
		[CALL_LOST] = "ran while events were lost or paused",
	};
	const struct latency *returned = &calls->returned;

	out_text(out, "# ");
	out_name(out, function);
	out_printf(out, ": %" PRIu64 " call%s", returned->count, plural(returned->count));
	if (returned->count) {
		out_figure(out, "p50", percentile(calls, 50));
		out_figure(out, "p99", percentile(calls, 99));
		out_figure(out, "max", returned->max);
	}
	out_char(out, '\n');
	out_histogram(out, returned);
	for (enum call_outcome i = 0; i < CALL_OUTCOME_COUNT; i++)
		if (calls->unfinished[i])
			out_printf(out, "#   and %" PRIu64 " unfinished (%s): %s\n",
				   calls->unfinished[i], call_outcome_name(i), reasons[i]);
}

static void add_span(struct span_sink *sink, const struct span *span, struct resolver *resolver)
{
	const struct timed_call *call = span->source;
	struct call_distribution *calls =
		&container_of(sink, struct call_summary, sink)->distributions[call->function_index];

	if (call->outcome == CALL_RETURNED) {
		latency_add(&calls->returned, call->end - call->start);
		vec_push(&calls->durations, call->end - call->start);
	} else {
		calls->unfinished[call->outcome]++;
	}
}

void call_summary_open(struct call_summary *summary, struct session *session)
{
	summary->sink = (struct span_sink){ .need = NEED_RECORD, .add = add_span };
	summary->functions = timed_functions(session);
	summary->distributions = xcalloc(summary->functions.count, sizeof(*summary->distributions));
	summary->consumer = weight_open(&call_time, session, NULL, &summary->sink);
}

void call_summary_print(struct call_summary *summary, struct outbuf *out)
{
	for (size_t i = 0; i < summary->functions.count; i++) {
		vec_sort(&summary->distributions[i].durations, compare_u64);
		out_distribution(out, summary->functions.items[i], &summary->distributions[i]);
		out_text(out, "#\n");
	}
}

void call_summary_free(struct call_summary *summary)
{
	consumer_free(summary->consumer);
	for (size_t i = 0; i < summary->functions.count; i++) {
		latency_free(&summary->distributions[i].returned);
		vec_free(&summary->distributions[i].durations);
	}
	free(summary->distributions);
	vec_free(&summary->functions);
}
