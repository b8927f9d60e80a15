/* dwell diff */
#include "view/diff/diff.h"

#include "cli/command.h"
#include "cli/command_arguments.h"
#include "cli/dump.h"
#include "cli/idle_option.h"
#include "cli/input.h"
#include "cli/report_options.h"
#include "cli/terminal.h"
#include "view/page/page.h"

struct diff_settings {
	struct input_options input;
	struct diff_options diff;
	const char *page;
	bool keeps_arguments;
};

/* One recording. Its warnings say which it is. */
struct side {
	struct reporter reporter;
	const char *path;
	char *time;
};

struct sides {
	VEC(struct side) list;
	VEC(struct session *) sessions;
};

static void sides_free(struct sides *sides)
{
	vec_each(session, &sides->sessions)
		pipeline_close(*session);
	vec_each(side, &sides->list)
		free(side->time);
	vec_free(&sides->sessions);
	vec_free(&sides->list);
}

static struct error *set_computation(void *target, const char *value)
{
	return diff_computation_parse(value, target);
}

static struct error *parse(struct diff_settings *settings, struct arguments *arguments)
{
	scoped(outbuf_free) struct outbuf weights = { 0 };
	struct diff_options *diff = &settings->diff;
	const struct option options[] = {
		OPTION_HEADING("What to write (default: a table)"),
		OPTION_CALL(0, "html", VALUE_REQUIRED, "FILE", option_set_page, &settings->page,
			    "a page with a differential flame graph"),
		ARGUMENTS_OPTION(&settings->keeps_arguments, "on the page, "),
		OPTION_HEADING("Rows"),
		ROW_OPTIONS(&diff->report, &weights),
		OPTION_FLAG('b', "baseline-only", &diff->baseline_only,
			    "leave out rows that the baseline lacks"),
		OPTION_UNSIGNED('o', "order", "N", &diff->order,
				"sort by the column of this recording; 0 is the\n"
				"baseline (default: 1)"),
		OPTION_HEADING("Columns"),
		OPTION_CALL('c', "compute", VALUE_REQUIRED, "METHOD", set_computation,
			    &diff->computation, "delta-abs (default), delta, ratio or wdiff:M,N"),
		OPTION_FLAG('p', "period", &diff->report.shows_periods, "the sums of weights"),
		OPTION_FLAG('F', "formula", &diff->shows_formula, "how each result came about"),
		COLUMN_OPTIONS(&diff->report),
		OPTION_HEADING("Input"),
		READING_OPTIONS(&settings->input),
		MODULES_OPTION,
		DUMP_OPTION(&settings->input.dumps_first),
		STACK_OPTIONS(&settings->input),
		OPTION_STRING('C', NULL, "LIST", &settings->input.pipeline.filter.comms,
			      "the same as --comms"),
		FILTER_OPTIONS(&settings->input),
		IDLE_OPTIONS(&settings->input),
		OPTION_END,
	};

	return options_parse("diff [OPTIONS] [[BASELINE] FILE...]\n\n"
			     "BASELINE is perf.data.old and FILE is perf.data unless given.\n"
			     "In --time, a ':' parts the ranges of one recording from the next's.",
			     options, OPERANDS_ANYWHERE, arguments);
}

static void warn(void *self, const char *message)
{
	const struct side *side = self;

	report_warning(terminal_reporter(), "%s: %s", side->path, message);
}

static void show_progress(void *self, uint64_t done, uint64_t total)
{
	report_progress(terminal_reporter(), done, total);
}

static void note_cut_file(void *self)
{
	report_cut_file(terminal_reporter());
}

static struct error *name_sides(struct sides *sides, const struct arguments *arguments)
{
	int piped = 0;

	if (arguments->count < 2)
		vec_push(&sides->list, (struct side){ .path = DEFAULT_RECORDING ".old" });
	if (!arguments->count)
		vec_push(&sides->list, (struct side){ .path = DEFAULT_RECORDING });
	for (int i = 0; i < arguments->count; i++) {
		vec_push(&sides->list, (struct side){ .path = arguments->words[i] });
		piped += !strcmp(arguments->words[i], "-");
	}
	return piped > 1 ? error_new("only one recording can come from standard input") : NULL;
}

/* Ranges with no ':' between them are for every recording. An empty one means all of it. */
static struct error *share_times(struct sides *sides, const char *ranges)
{
	bool is_for_all = !strchr(ranges, ':');

	vec_each(side, &sides->list) {
		size_t length = strcspn(ranges, ":");

		side->time = length ? xstrndup(ranges, length) : NULL;
		if (is_for_all)
			continue;
		if (!ranges[length] != (side == &vec_last(&sides->list)))
			return error_new("--time needs ranges for each of the %zu recordings, with "
					 "':' between them",
					 sides->list.count);
		ranges += length + 1;
	}
	return NULL;
}

static struct error *open_sides(struct sides *sides, const struct diff_settings *settings)
{
	vec_each(side, &sides->list) {
		struct input_options input = settings->input;
		struct session *session;

		side->reporter =
			(struct reporter){ side, warn, show_progress, NULL, note_cut_file };
		input.pipeline.input.path = side->path;
		input.pipeline.input.reporter = &side->reporter;
		input.pipeline.filter.time = side->time;
		TRY(input_open(&input, &session));
		if (sides->sessions.count)
			binaries_follow(session->binaries, vec_last(&sides->sessions)->binaries);
		vec_push(&sides->sessions, session);
	}
	return NULL;
}

static struct error *check_page(const struct diff_options *diff, size_t side_count)
{
	const struct report_options *report = &diff->report;

	if (side_count != 2)
		return error_new("--html compares two recordings, not %zu", side_count);
	if (report->sort || report->is_relative || report->separator || report->full_paths ||
	    report->shows_periods || diff->baseline_only || diff->shows_formula ||
	    diff->order != 1 || diff->computation.method != DIFF_DELTA_ABS)
		return error_new(
			"--html does not go with the options that shape the table: -s, -b, "
			"-o, -c, -p, -F, -t, --percentage and --full-source-path");
	return NULL;
}

static struct error *run(struct invocation *invocation)
{
	struct diff_settings settings = { .diff.order = 1 };
	const struct filter_options *filter = &settings.input.pipeline.filter;
	scoped(sides_free) struct sides sides = { 0 };

	TRY(parse(&settings, &invocation->arguments));
	settings.diff.report.filter = filter;
	settings.diff.report.omits_comments = settings.input.quiet;
	TRY(name_sides(&sides, &invocation->arguments));
	if (filter->time)
		TRY(share_times(&sides, filter->time));
	if (settings.page)
		TRY(check_page(&settings.diff, sides.list.count));
	TRY(open_sides(&sides, &settings));
	vec_each(session, &sides.sessions)
		if (settings.page && !settings.keeps_arguments)
			hide_command_arguments(*session);
	if (settings.page)
		return page_of_difference(sides.sessions.items[0], sides.sessions.items[1],
					  &settings.diff.report, settings.page);
	return diff_tables(sides.sessions.items, sides.sessions.count, &settings.diff,
			   terminal_paged_output());
}

static const struct command diff_command = {
	.name = "diff",
	.summary = "show what changed from one recording to another",
	.run = run,
};
REGISTER(dwell_commands, diff_command);
