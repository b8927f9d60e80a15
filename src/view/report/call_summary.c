#include "view/report/call_summary.h"

#include "analysis/calls/call_time.h"
#include "analysis/calls/percentile.h"
#include "analysis/calls/timed_calls.h"
#include "base/compare.h"
#include "base/text.h"
#include "view/report/words.h"

enum {
	LONGEST_BAR = 40,
	DURATION_WIDTH = 11,
};

void call_distribution_add(struct call_distribution *calls, enum call_outcome outcome,
			   uint64_t duration)
{
	if (outcome == CALL_RETURNED) {
		latency_add(&calls->returned, duration);
		vec_push(&calls->durations, duration);
	} else {
		calls->unfinished[outcome]++;
	}
}

void call_distribution_free(struct call_distribution *calls)
{
	latency_free(&calls->returned);
	vec_free(&calls->durations);
}

static uint64_t percentile(const struct call_distribution *calls, uint32_t percent)
{
	return exact_percentile(percent, calls->durations.items, calls->durations.count);
}

static void out_figure(struct outbuf *out, const char *name, uint64_t duration)
{
	out_printf(out, ", %s ", name);
	out_weight(out, duration, UNIT_NANOSECONDS);
}

void out_call_figures(struct outbuf *out, const char *function, struct call_distribution *calls)
{
	const struct latency *returned = &calls->returned;

	vec_sort(&calls->durations, compare_u64);
	out_name(out, function);
	out_printf(out, ": %" PRIu64 " call%s", returned->count, plural(returned->count));
	if (returned->count) {
		out_figure(out, "p50", percentile(calls, 50));
		out_figure(out, "p99", percentile(calls, 99));
		out_figure(out, "max", returned->max);
	}
}

struct call_histogram call_histogram_of(const struct call_distribution *calls)
{
	struct call_histogram histogram = { .most = 1, .first = POWERS_OF_TWO };

	latency_histogram(&calls->returned, histogram.counts);
	for (unsigned i = 0; i < POWERS_OF_TWO; i++) {
		if (!histogram.counts[i])
			continue;
		histogram.first = MIN(histogram.first, i);
		histogram.last = i;
		histogram.most = MAX(histogram.most, histogram.counts[i]);
	}
	return histogram;
}

void out_histogram_bar(struct outbuf *out, const struct call_histogram *histogram, unsigned power)
{
	scoped(outbuf_free) struct outbuf from = { 0 };
	uint64_t count = histogram->counts[power], most = histogram->most;

	out_weight(&from, UINT64_C(1) << power, UNIT_NANOSECONDS);
	out_printf(out, "from %*s %9" PRIu64 "%s", DURATION_WIDTH, outbuf_string(&from), count,
		   count ? " " : "");
	/* Rounded up, so that one slow call shows. */
	out_repeat(out, '*', (ptrdiff_t)((count * LONGEST_BAR + most - 1) / most));
}

static void out_distribution(struct outbuf *out, const char *function,
			     struct call_distribution *calls)
{
	static const char *const reasons[CALL_OUTCOME_COUNT] = {
		[CALL_TAIL_CALLED] = "left by a jump to code whose return is not seen",
		[CALL_UNWOUND] = "left with no return, as by an exception or longjmp",
		[CALL_STILL_OPEN] = "no return by the end of the thread or the recording",
		[CALL_NO_ENTRY] = "began unseen, as before the recording or a fork",
		[CALL_LOST] = "ran while events were lost or paused",
	};
	const struct call_histogram histogram = call_histogram_of(calls);

	out_text(out, "# ");
	out_call_figures(out, function, calls);
	out_char(out, '\n');
	for (unsigned i = histogram.first; i <= histogram.last; i++) {
		out_text(out, "#   ");
		out_histogram_bar(out, &histogram, i);
		out_char(out, '\n');
	}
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

	call_distribution_add(calls, call->outcome, call->end - call->start);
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
		out_distribution(out, summary->functions.items[i], &summary->distributions[i]);
		out_text(out, "#\n");
	}
}

void call_summary_free(struct call_summary *summary)
{
	consumer_free(summary->consumer);
	for (size_t i = 0; i < summary->functions.count; i++)
		call_distribution_free(&summary->distributions[i]);
	free(summary->distributions);
	vec_free(&summary->functions);
}
