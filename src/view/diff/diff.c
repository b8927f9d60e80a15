#include "view/diff/diff.h"

#include <ctype.h>

#include "base/text.h"
#include "view/diff/grid.h"
#include "view/report/words.h"

struct diff {
	const struct diff_options *options;
	VEC(struct reading) readings;
	const struct sink *sink;
	struct outbuf out;
	size_t tables;
};

static void diff_free(struct diff *diff)
{
	vec_each(reading, &diff->readings)
		reading_free(reading);
	vec_free(&diff->readings);
	outbuf_free(&diff->out);
}

static bool take_factor(const char **text, char ending, uint64_t *factor)
{
	char *end;

	if (!isdigit((unsigned char)**text))
		return false;
	*factor = strtoull(*text, &end, 10);
	*text = end + 1;
	return *end == ending && *factor && *factor <= UINT32_MAX;
}

struct error *diff_computation_parse(const char *text, struct diff_computation *computation)
{
	static const char *const names[] = {
		[DIFF_DELTA_ABS] = "delta-abs", [DIFF_DELTA] = "delta", [DIFF_RATIO] = "ratio"
	};

	for (size_t method = 0; method < ARRAY_SIZE(names); method++) {
		if (!strcmp(text, names[method])) {
			computation->method = method;
			return NULL;
		}
	}

	const char *factors = after_prefix(text, "wdiff:");

	if (factors) {
		computation->method = DIFF_WEIGHTED;
		if (take_factor(&factors, ',', &computation->base_factor) &&
		    take_factor(&factors, '\0', &computation->factor))
			return NULL;
	}
	return error_new("cannot compute '%s'; give delta-abs, delta, ratio, or wdiff:M,N with two "
			 "whole numbers from 1 to %" PRIu32,
			 text, UINT32_MAX);
}

/* A tracepoint's number, and that of any PMU but the built-in ones, is its kernel's own. */
static bool counts_the_same(const struct event *a, const struct event *b)
{
	return a->attr.type == b->attr.type && a->attr.config == b->attr.config &&
	       a->attr.type != PERF_TYPE_TRACEPOINT && a->attr.type < PERF_TYPE_MAX;
}

const struct tally *diff_counterpart(const struct tally *wanted, const struct reading *baseline,
				     const struct reading *reading)
{
	if (!wanted->event)
		return reading->tallies.count ? reading->tallies.items[0] : NULL;

	const struct tally *namesake = reading_tally_of(reading, wanted->event->name);

	if (namesake)
		return namesake;
	vec_each(tally, &reading->tallies)
		if (counts_the_same((*tally)->event, wanted->event) &&
		    !reading_tally_of(baseline, (*tally)->event->name))
			return *tally;
	return NULL;
}

static void print_title(struct diff *diff, const struct tally *baseline,
			const struct comparison *comparison)
{
	struct outbuf *out = &diff->out;

	if (baseline->event) {
		out_text(out, "# Event '");
		out_name(out, baseline->event->name);
		out_text(out, "'\n");
	}
	/* Shares alone would hide that everything grew. */
	if (strcmp(baseline->weight_name, DEFAULT_WEIGHT) != 0) {
		out_printf(out, "# Total %s", baseline->weight_name);
		for (size_t side = 0; side < comparison->side_count; side++) {
			out_text(out, side ? ", " : ": ");
			out_weight(out, comparison->totals[side], baseline->weight->unit);
		}
		out_char(out, '\n');
	}
	out_text(out, "#\n");
	if (comparison->side_count == 2)
		return;
	out_text(out, "# Data files:\n");
	for (size_t side = 0; side < comparison->side_count; side++) {
		out_printf(out, "#  [%zu] ", side);
		out_name(out, diff->readings.items[side].session->header->name);
		out_text(out, side ? "\n" : " (Baseline)\n");
	}
	out_text(out, "#\n");
}

static struct error *print_table(struct diff *diff, const struct tally *const *tallies)
{
	scoped(comparison_free) struct comparison comparison =
		compare_tallies(diff->readings.items, tallies, diff->readings.count, diff->options);

	if (diff->tables++)
		out_char(&diff->out, '\n');
	if (!diff->options->report.omits_comments)
		print_title(diff, *tallies, &comparison);
	return grid_print(&comparison, diff->readings.items, diff->sink, &diff->out);
}

/* Names the events with samples that `other` lacks. Returns whether it has any of the rest. */
static bool check_events(const struct reading *reading, const struct reading *other)
{
	bool shares_one = false;

	vec_each(tally, &reading->tallies) {
		if (diff_counterpart(*tally, reading, other))
			shares_one = true;
		else if ((*tally)->total.count)
			report_warning(reading->session->reporter,
				       "%s is not compared with %s, which lacks that event",
				       (*tally)->event->name, other->session->header->name);
	}
	return shares_one;
}

struct error *diff_check_events(const struct reading *baseline, const struct reading *other)
{
	check_events(other, baseline);
	if (check_events(baseline, other))
		return NULL;
	return error_new("%s and %s have no event in common", baseline->session->header->name,
			 other->session->header->name);
}

static struct error *print_tables(struct diff *diff)
{
	const struct reading *baseline = diff->readings.items;
	size_t count = diff->readings.count;
	autofree const struct tally **tallies = xcalloc(count, sizeof(const struct tally *));

	for (const struct reading *other = baseline + 1; other < baseline + count; other++)
		TRY(diff_check_events(baseline, other));
	vec_each(tally, &baseline->tallies) {
		bool has_samples = (*tally)->total.count, has_match = false;

		tallies[0] = *tally;
		for (size_t side = 1; side < count; side++) {
			tallies[side] = diff_counterpart(*tally, baseline, baseline + side);
			has_match |= tallies[side] != NULL;
			has_samples |= tallies[side] && tallies[side]->total.count;
		}
		if (has_match && has_samples)
			TRY(print_table(diff, tallies));
	}
	return sink_flush(diff->sink, &diff->out);
}

static struct error *prepare(struct reading *reading, struct session *session,
			     const struct report_options *options)
{
	TRY(reading_start(reading, session, options));
	return reading_choose_keys(
		reading, options->sort,
		reading->weight->label_count
			? sort_keys_default(session->header, reading->weight, false)
			: "dso,sym");
}

struct error *diff_tables(struct session *const *sessions, size_t count,
			  const struct diff_options *options, const struct sink *sink)
{
	const struct sink cells = sink_of_cells(*sink, options->report.separator);
	scoped(diff_free) struct diff diff = { .options = options, .sink = &cells };

	if (options->order >= count)
		return error_new("--order must be less than %zu, the number of recordings", count);
	vec_extend(&diff.readings, count);
	for (size_t side = 0; side < count; side++)
		TRY(prepare(&diff.readings.items[side], sessions[side], &options->report));
	vec_each(reading, &diff.readings) {
		const struct chosen_calls *calls = filter_calls(reading->session->filter);

		if (calls)
			report_warning(reading->session->reporter, "%s", calls->summary);
		TRY(reading_run(reading, &options->report,
				(struct profile_options){ .states_idle_time = true }));
		vec_each(tally, &reading->tallies)
			report_idle_time(reading->session->reporter, (*tally)->idle);
	}
	return print_tables(&diff);
}
