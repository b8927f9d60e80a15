#include "view/why/calls_text.h"

#include "base/text.h"
#include "view/why/finding_text.h"
#include "view/why/phrases.h"

enum {
	MOST_HISTOGRAM_ROWS = 4,
	BAR_COLUMNS = 40,
	TIME_COLUMNS = 9,
};

static void out_time_after(struct outbuf *out, const char *words, uint64_t time)
{
	out_text(out, words);
	out_short_time(out, time);
}

static void out_time_column(struct outbuf *out, uint64_t time)
{
	size_t start = out->size;

	out_short_time(out, time);
	out_pad(out, start, TIME_COLUMNS);
}

static void out_summary(struct outbuf *out, const struct why_answer *answer)
{
	const struct why_calls *calls = &answer->calls;
	scoped(outbuf_free) struct outbuf more = { 0 };

	out_function(out, calls->function, MOST_FUNCTION_COLUMNS);
	out_printf(out, ": %" PRIu64 " call%s", calls->count, plural(calls->count));
	out_time_after(out, " in ", answer->elapsed);
	if (calls->count) {
		out_time_after(&more, "p50 ", calls->p50);
		out_time_after(&more, ", p99 ", calls->p99);
		out_time_after(&more, ", max ", calls->max);
		out_phrase(out, ", ", &more, 2);
	}
	more.size = 0;
	out_printf(&more, "%" PRIu64 " unfinished", calls->unfinished);
	if (calls->longest_unfinished > calls->max)
		out_time_after(&more, ", one after ", calls->longest_unfinished);
	if (calls->nested)
		out_printf(&more, ", and %" PRIu64 " more inside others", calls->nested);
	out_char(&more, '.');
	out_phrase(out, ", ", &more, 2);
	end_line(out);
}

static uint64_t count_in_powers(const struct why_calls *calls, unsigned first, unsigned count)
{
	uint64_t sum = 0;

	for (unsigned i = first; i < MIN(first + count, ARRAY_SIZE(calls->histogram)); i++)
		sum += calls->histogram[i];
	return sum;
}

/* A row takes as many powers of two as it must. */
static void out_histogram(struct outbuf *out, const struct why_calls *calls)
{
	unsigned first = 0, end = ARRAY_SIZE(calls->histogram);

	while (!calls->histogram[first])
		first++;
	while (!calls->histogram[end - 1])
		end--;

	unsigned step = (end - first + MOST_HISTOGRAM_ROWS - 1) / MOST_HISTOGRAM_ROWS;

	for (unsigned power = first; power < end; power += step) {
		uint64_t count = count_in_powers(calls, power, step);

		out_time_column(out, UINT64_C(1) << power);
		out_text(out, " to");
		out_time_column(out, UINT64_C(1) << MIN(MIN(power + step, end), 63));
		out_printf(out, " %9" PRIu64 "  ", count);
		out_repeat(out, '#',
			   (int)((count * BAR_COLUMNS + calls->count - 1) / calls->count));
		end_line(out);
	}
}

static void out_comparison(struct outbuf *out, const struct why_calls *calls)
{
	scoped(outbuf_free) struct outbuf text = { 0 };
	uint64_t others = calls->count - calls->slow_count;

	if (calls->verdict == TAIL_TOO_FEW_CALLS)
		out_text(&text, "Too few calls for a slowest 1%. ");
	else if (calls->verdict == TAIL_FLAT)
		out_text(&text, "There is no tail worth the name. ");
	if (calls->has_limit) {
		out_printf(&text, "The %" PRIu64, calls->slow_count);
		out_time_after(&text, " slower than ", calls->limit);
	} else if (calls->slow_count > 1) {
		out_printf(&text, "The slowest %" PRIu64, calls->slow_count);
	} else {
		out_text(&text, "The slowest");
	}
	out_time_after(&text, " took ", calls->slow_mean);
	out_text(&text, calls->slow_count > 1 ? " a call" : "");
	if (others) {
		out_printf(&text, ", the other %" PRIu64, others);
		out_time_after(&text, " took ", calls->typical_mean);
	}
	out_char(&text, '.');
	if (calls->findings.count && others) {
		out_time_after(&text, " Where the extra ", calls->slow_mean - calls->typical_mean);
		out_text(&text, " went:");
	} else if (calls->findings.count) {
		out_text(&text, " With no others to compare, this is all of that time:");
	}
	out_wrapped(out, outbuf_string(&text), 0);
	end_line(out);
}

static void out_worst(struct outbuf *out, const struct why_call *call, why_link_list *links)
{
	size_t start = out->size;

	out_time_after(out, call->is_open ? ">" : "", call->end - call->start);
	out_pad(out, start, TIME_COLUMNS);
	out_text(out, "  ");
	for (size_t i = 0; i < call->finding_count; i++) {
		out_printf(out, "%.0f%% ",
			   percent_of(call->findings[i].time, call->end - call->start));
		out_finding_in_brief(out, &call->findings[i], TIME_COLUMNS + 4);
		break_line(out, "", TIME_COLUMNS + 2);
	}
	if (!links) {
		out_name(out, call->browse);
		out_char(out, '\n');
		return;
	}
	if (call->finding_count)
		out->size -= TIME_COLUMNS + 2;
	else
		out_printf(out, "in thread %" PRId32 "\n", call->tid);
	link_text(links, out, start,
		  (struct why_link){ .tid = call->tid, .start = call->start, .end = call->end });
}

void out_calls(struct outbuf *out, const struct why_answer *answer, const size_t *chain_counts,
	       why_link_list *links)
{
	const struct why_calls *calls = &answer->calls;
	size_t start = out->size;

	out_summary(out, answer);
	link_text(links, out, start, (struct why_link){ .weight = "call-time" });
	if (calls->count > 1)
		out_histogram(out, calls);
	if (calls->verdict == TAIL_NO_CALLS) {
		out_text(out, answer->is_filtered ? "The filters leave no call that returned.\n"
						  : "No call began and returned in that time.\n");
	} else if (calls->verdict == TAIL_NONE_SLOW) {
		out_time_after(out, "No call that returned was slower than ", calls->limit);
		out_text(out, ".\n");
	} else {
		out_comparison(out, calls);
	}
	if (calls->findings.count)
		out_findings(out, &calls->findings, chain_counts, links);
	if (calls->worst_count)
		out_text(out, links ? "The worst:\n"
				    : "The worst, each with the command that opens it alone:\n");
	for (size_t i = 0; i < calls->worst_count; i++)
		out_worst(out, &calls->worst[i], links);
}
