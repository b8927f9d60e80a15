/* dwell annotate */
#include "view/annotate/annotate.h"

#include "cli/annotation_options.h"
#include "cli/browser_choice.h"
#include "cli/command.h"
#include "cli/dump.h"
#include "cli/idle_option.h"
#include "cli/input.h"
#include "cli/report_options.h"
#include "cli/terminal.h"
#include "view/browser/function_list.h"

struct annotate_settings {
	struct input_options input;
	struct annotate_options annotate;
	enum yes_no_default colour;
	bool stdio, tui, dump;
};

static struct error *parse(struct annotate_settings *settings, struct arguments *arguments)
{
	scoped(outbuf_free) struct outbuf weights = { 0 };
	struct annotate_options *annotate = &settings->annotate;
	struct report_options *report = &annotate->report;
	const struct option options[] = {
		OPTION_HEADING("What to print"),
		OPTION_STRING('s', "symbol", "SYMBOL", &annotate->symbol,
			      "this function (default: each, the hottest first)"),
		OPTION_FLAG(0, "tui", &settings->tui, "a browser (the default on a terminal)"),
		OPTION_FLAG(0, "stdio", &settings->stdio,
			    "text, with addresses as objdump has them"),
		OPTION_FLAG(0, "stdio2", &annotate->is_compact,
			    "text, with offsets and the jumps drawn"),
		DUMP_OPTION(&settings->dump),
		OPTION_STRING(0, "weight", "WEIGHT", &report->weight, describe_weights(&weights)),
		OPTION_STRING(0, "event", "NAME", &report->event, "only this event"),
		OPTION_CALL(0, "group", VALUE_NONE, NULL, option_set_yes, &report->group,
			    "show events side by side, even if they were no group"),
		OPTION_CALL(0, "no-group", VALUE_NONE, NULL, option_set_no, &report->group,
			    "annotate each event of a group by itself"),
		OPTION_FLAG(0, "skip-empty", &annotate->skips_empty,
			    "give no column to a group's events that have no samples"),
		OPTION_DOUBLE(0, "percent-limit", "PERCENT", &report->percent_limit,
			      "with no SYMBOL, leave out functions under this share"),
		OPTION_FLAG(0, "skip-missing", &annotate->skips_missing,
			    "succeed even if no function's code can be found"),
		OPTION_HEADING("Columns"),
		OPTION_FLAG('n', "show-nr-samples", &report->shows_counts,
			    "numbers of samples, instead of shares"),
		OPTION_FLAG(0, "show-total-period", &report->shows_periods,
			    "sums of weights, instead of either"),
		OPTION_CALL(0, "stdio-color", VALUE_OPTIONAL, "WHEN", option_set_colour,
			    &settings->colour, "always, never or auto (default)"),
		OPTION_HEADING("Code"),
		ANNOTATION_OPTIONS(annotate),
		OPTION_FLAG('l', "print-line", &annotate->shows_lines,
			    "every hot line, and its place beside its instructions"),
		OPTION_FLAG('P', "full-paths", &report->full_paths,
			    "name files by their whole path"),
		FILTER_OPTIONS(&settings->input),
		IDLE_OPTIONS(&settings->input),
		INPUT_OPTIONS(&settings->input),
		MODULES_OPTION,
		OPTION_STRING('k', NULL, "FILE", &settings->input.pipeline.symbols.vmlinux,
			      "the same as --vmlinux"),
		OPTION_END,
	};

	TRY(options_parse("annotate [OPTIONS] [SYMBOL]", options, OPERANDS_ANYWHERE, arguments));
	if (arguments->count + !!annotate->symbol > 1)
		return error_new("give one function; without any, each is annotated");
	TRY(annotation_options_check(annotate));
	annotate->symbol = annotate->symbol ?: arguments->words[0];
	return NULL;
}

/* One that the browser cannot honour; or NULL. */
static const char *text_option(const struct annotate_settings *settings)
{
	return settings->stdio			    ? "--stdio"
	       : settings->dump			    ? "--dump-raw-trace"
	       : settings->annotate.skips_empty	    ? "--skip-empty"
	       : settings->annotate.is_compact	    ? "--stdio2"
	       : settings->colour != CHOICE_DEFAULT ? "--stdio-color"
	       : settings->annotate.by_hits	    ? "a --percent-type of hits"
						    : NULL;
}

static struct error *run_browser(struct annotate_settings *settings)
{
	scoped(notices_free) struct notices notices;
	scoped(close_session) struct session *session = NULL;

	TRY(browser_open_input(&settings->input, &notices, &session));
	return browse_functions(session, &settings->annotate, &notices, terminal_output()->colour);
}

static struct error *run(struct invocation *invocation)
{
	struct annotate_settings settings = { 0 };
	struct pipeline_options *pipeline = &settings.input.pipeline;
	scoped(close_session) struct session *session = NULL;

	TRY(parse(&settings, &invocation->arguments));
	settings.annotate.report.filter = &pipeline->filter;
	/* Inlined frames cost every binary's DWARF. Only filters and the ranking of waits need
	 * them. */
	pipeline->no_inlines = !settings.annotate.report.weight && !pipeline->filter.focus &&
			       !pipeline->filter.ignore;
	TRY(browser_choose(text_option(&settings), &settings.tui));
	if (settings.tui)
		return run_browser(&settings);
	TRY(input_open(&settings.input, &session));

	struct sink sink = *terminal_paged_output();

	if (settings.dump)
		return dump_records(session, &sink);
	if (settings.colour != CHOICE_DEFAULT)
		sink.colour = settings.colour == CHOICE_YES;
	return annotate_text(session, &settings.annotate, &sink);
}

static const struct command annotate_command = {
	.name = "annotate",
	.summary = "show a function's source and instructions, each with its share",
	.run = run,
};
REGISTER(dwell_commands, annotate_command);
