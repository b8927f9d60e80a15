#include "view/probe/probe.h"

#include "analysis/probes/name_filter.h"
#include "cli/command.h"
#include "cli/terminal.h"

struct probe_options {
	string_list added, printed, deleted, listed, functions, points;
	struct probe_addition addition;
	const char *filter, *lines, *sources;
	bool is_dry_run, is_quiet, with_globals, keeps_mangled, demangles_kernel;
};

static void probe_options_free(struct probe_options *options)
{
	vec_free(&options->added);
	vec_free(&options->printed);
	vec_free(&options->deleted);
	vec_free(&options->listed);
	vec_free(&options->functions);
	vec_free(&options->points);
}

/* The filters that were given as one, which matches what any of them does. */
static struct error *join_filters(const string_list *filters, const char *otherwise,
				  struct outbuf *joined)
{
	vec_each(filter, filters) {
		if (!*filter)
			continue;
		TRY(name_filter_check(*filter));
		out_printf(joined, "%s%s", joined->size ? "|" : "", *filter);
	}
	if (!joined->size)
		out_text(joined, otherwise);
	return name_filter_check(outbuf_string(joined));
}

/* The text holds names from programs. What was done is shown even after an error. */
static struct error *show(const struct sink *sink, struct outbuf *text, struct error *error)
{
	scoped(outbuf_free) struct outbuf safe = { 0 };

	for (const char *at = outbuf_string(text); sink && *at;) {
		size_t length = strcspn(at, "\t\n");

		out_escaped(&safe, at, length);
		at += length;
		if (*at)
			out_char(&safe, *at++);
	}
	text->size = 0;
	return error_first(error, sink ? sink_flush(sink, &safe) : NULL);
}

static struct error *change(struct probe_options *options)
{
	scoped(outbuf_free) struct outbuf filter = { 0 }, text = { 0 };
	const struct sink *messages = options->is_quiet ? NULL : terminal_errors();

	if (options->deleted.count) {
		TRY(join_filters(&options->deleted, "", &filter));
		TRY(show(messages, &text,
			 probes_delete(outbuf_string(&filter), options->is_dry_run, &text)));
	}
	if (!options->added.count)
		return NULL;
	options->addition.action = options->is_dry_run ? PROBES_REHEARSED : PROBES_ADDED;
	return show(messages, &text,
		    probes_add(&options->added, &options->addition, terminal_reporter(), &text));
}

static struct error *print(struct probe_options *options, struct outbuf *text)
{
	scoped(outbuf_free) struct outbuf filter = { 0 };

	if (options->listed.count) {
		TRY(join_filters(&options->listed, options->filter ?: "*", &filter));
		return probes_list(outbuf_string(&filter), text);
	}
	if (options->functions.count) {
		const struct probe_target *target = &options->addition.target;
		bool demangles =
			target->program ? !options->keeps_mangled : options->demangles_kernel;

		TRY(join_filters(&options->functions, options->filter ?: "!_*", &filter));
		return probes_list_functions(target, outbuf_string(&filter), demangles, text);
	}
	if (options->lines)
		return probes_show_lines(&options->addition.target, options->lines,
					 options->sources, text);
	if (options->points.count) {
		TRY(name_filter_check(options->filter ?: "*"));
		vec_each(point, &options->points)
			TRY(probes_show_variables(&options->addition.target, *point,
						  options->filter ?: "*", options->with_globals,
						  text));
		return NULL;
	}
	options->addition.action = PROBES_PRINTED;
	return probes_add(&options->printed, &options->addition, terminal_reporter(), text);
}

static struct error *run(struct invocation *invocation)
{
	scoped(probe_options_free) struct probe_options chosen = { 0 };
	scoped(outbuf_free) struct outbuf bare = { 0 }, text = { 0 };
	struct probe_target *target = &chosen.addition.target;
	const struct option options[] = {
		OPTION_LIST('a', "add", "DEFINITION", &chosen.added,
			    "add a probe: [[GROUP:]EVENT=]PLACE [[NAME=]ARGUMENT[:TYPE]...]"),
		OPTION_LIST('D', "definition", "DEFINITION", &chosen.printed,
			    "print a probe in the kernel's syntax, and add nothing"),
		OPTION_LIST('d', "del", "[GROUP:]EVENT", &chosen.deleted,
			    "remove the probes that match a glob"),
		OPTION_CALL('l', "list", VALUE_OPTIONAL, "[GROUP:]EVENT", option_append,
			    &chosen.listed, "list the probes, or those that match"),
		OPTION_CALL('F', "funcs", VALUE_OPTIONAL, "FILTER", option_append,
			    &chosen.functions, "list the functions that can be probed"),
		OPTION_STRING('L', "line", "LINES", &chosen.lines,
			      "show source, and number the lines that can be probed:\n"
			      "FUNC[@FILE] or FILE, and perhaps :FIRST[+COUNT|-LAST]"),
		OPTION_STRING('s', "source", "DIR", &chosen.sources,
			      "for -L: where the sources are"),
		OPTION_LIST('V', "vars", "PLACE", &chosen.points,
			    "list the variables that a probe there can fetch"),
		OPTION_FLAG(0, "externs", &chosen.with_globals,
			    "for -V: the source file's globals too"),
		OPTION_STRING(
			0, "filter", "FILTER", &chosen.filter,
			"for -F, -l and -V: globs joined by !, & and |\n(default for -F: !_*)"),
		OPTION_STRING('x', "exec", "FILE", &target->program,
			      "the program or library to probe (default: the kernel)"),
		OPTION_STRING('k', "vmlinux", "FILE", &target->vmlinux,
			      "the running kernel's image, for its lines and variables"),
		OPTION_STRING('m', "module", "NAME", &target->module,
			      "only the functions of this loaded kernel module"),
		OPTION_FLAG(0, "no-demangle", &chosen.keeps_mangled,
			    "for -F: leave C++ and Rust names mangled"),
		OPTION_FLAG(0, "demangle-kernel", &chosen.demangles_kernel,
			    "for -F: demangle the kernel's names too"),
		OPTION_FLAG(0, "no-inlines", &target->skips_inlined,
			    "leave out a function's inlined calls"),
		OPTION_FLAG('f', "force", &chosen.addition.renames_duplicates,
			    "if the event exists, add this one as EVENT_1"),
		OPTION_FLAG('n', "dry-run", &chosen.is_dry_run, "add and remove nothing"),
		OPTION_FLAG('q', "quiet", &chosen.is_quiet, "show no messages or warnings"),
		OPTION_TUNING(0, "max-probes", VALUE_REQUIRED),
		OPTION_END,
	};
	struct arguments *operands = &invocation->arguments;

	TRY(options_parse("probe [OPTION...] [DEFINITION]", options, OPERANDS_ANYWHERE, operands));
	for (int i = 0; i < operands->count; i++)
		out_printf(&bare, "%s ", operands->words[i]);
	if (bare.size)
		vec_push(&chosen.added, outbuf_string(&bare));
	if (target->module &&
	    (target->program || target->vmlinux || chosen.lines || chosen.points.count))
		return error_new("-m finds a module's functions in the running kernel, so it does "
				 "not go with -x, -k, -L or -V");
	if (chosen.is_quiet)
		terminal_silence_warnings();

	bool changes = chosen.added.count || chosen.deleted.count;

	if (changes + !!chosen.printed.count + !!chosen.listed.count + !!chosen.functions.count +
		    !!chosen.lines + !!chosen.points.count !=
	    1)
		return error_new("probe takes one of a definition to add, --del, --list, --funcs, "
				 "--line, --vars and "
				 "--definition; only the first two go together");
	return changes ? change(&chosen) : show(terminal_output(), &text, print(&chosen, &text));
}

static const struct command probe = { "probe", "define events at functions, lines and markers",
				      run };
REGISTER(dwell_commands, probe);
