/* dwell annotate */
#include "view/annotate/annotate.h"

#include "cli/browser_choice.h"
#include "cli/command.h"
#include "cli/idle_option.h"
#include "cli/input.h"
#include "cli/report_options.h"
#include "cli/terminal.h"
#include "view/browser/function_list.h"

struct annotate_settings {
	struct input_options input;
	struct annotate_options annotate;
	enum yes_no_default colour;
	bool stdio, tui;
};

static struct error *set_style(void *target, const char *value)
{
	*(bool *)target = !strcmp(value, "intel");
	if (!*(bool *)target && strcmp(value, "att") != 0)
		return error_new("'%s' is neither att nor intel", value);
	return NULL;
}

static struct error *set_percent_type(void *target, const char *value)
{
	static const char *const types[] = { "local-period", "local-hits", "global-period",
					     "global-hits" };
	struct annotate_options *options = target;

	for (size_t i = 0; i < ARRAY_SIZE(types); i++) {
		if (!strcmp(value, types[i])) {
			options->is_global = i / 2;
			options->by_hits = i % 2;
			return NULL;
		}
	}
	return error_new("'%s' is not local-period, local-hits, global-period or global-hits",
			 value);
}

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
		OPTION_STRING(0, "weight", "WEIGHT", &report->weight, describe_weights(&weights)),
		OPTION_STRING(0, "event", "NAME", &report->event, "only this event"),
		OPTION_CALL(0, "group", VALUE_NONE, NULL, option_set_yes, &report->group,
			    "show events side by side, even if they were no group"),
		OPTION_CALL(0, "no-group", VALUE_NONE, NULL, option_set_no, &report->group,
			    "annotate each event of a group by itself"),
		OPTION_DOUBLE(0, "percent-limit", "PERCENT", &report->percent_limit,
			      "with no SYMBOL, leave out functions under this share"),
		OPTION_FLAG(0, "skip-missing", &annotate->skips_missing,
			    "succeed even if no function's code can be found"),
		OPTION_HEADING("Columns"),
		OPTION_FLAG('n', "show-nr-samples", &report->shows_counts,
			    "numbers of samples, instead of shares"),
		OPTION_FLAG(0, "show-total-period", &report->shows_periods,
			    "sums of weights, instead of either"),
		OPTION_CALL(0, "percent-type", VALUE_REQUIRED, "TYPE", set_percent_type, annotate,
			    "local-period (default), local-hits, global-period or\nglobal-hits: of "
			    "the function or the recording, by\nweight or by count"),
		OPTION_CALL(0, "stdio-color", VALUE_OPTIONAL, "WHEN", option_set_colour,
			    &settings->colour, "always, never or auto (default)"),
		OPTION_HEADING("Code"),
		OPTION_CALL('M', "disassembler-style", VALUE_REQUIRED, "STYLE", set_style,
			    &annotate->model.is_intel, "att (default) or intel, for x86"),
		OPTION_FLAG(0, "asm-raw", &annotate->shows_bytes, "each instruction's bytes"),
		OPTION_FLAG(0, "no-source", &annotate->model.omits_source, "instructions alone"),
		OPTION_FLAG('l', "print-line", &annotate->shows_lines,
			    "every hot line, and its place beside its instructions"),
		OPTION_FLAG('P', "full-paths", &report->full_paths,
			    "name files by their whole path"),
		OPTION_STRING(0, "prefix", "DIR", &annotate->model.prefix,
			      "look for sources under DIR"),
		OPTION_UNSIGNED(0, "prefix-strip", "N", &annotate->model.prefix_strip,
				"without the first N folders of their paths"),
		FILTER_OPTIONS(&settings->input),
		IDLE_OPTIONS(&settings->input),
		INPUT_OPTIONS(&settings->input),
		OPTION_STRING('k', NULL, "FILE", &settings->input.pipeline.symbols.vmlinux,
			      "the same as --vmlinux"),
		OPTION_END,
	};

	TRY(options_parse("annotate [OPTIONS] [SYMBOL]", options, OPERANDS_ANYWHERE, arguments));
	if (arguments->count + !!annotate->symbol > 1)
		return error_new("give one function; without any, each is annotated");
	if (annotate->model.prefix_strip && !annotate->model.prefix)
		return error_new("--prefix-strip goes only with --prefix");
	annotate->symbol = annotate->symbol ?: arguments->words[0];
	return NULL;
}

/* One that the browser cannot honour; or NULL. */
static const char *text_option(const struct annotate_settings *settings)
{
	return settings->stdio			    ? "--stdio"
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
