#include "view/annotate/annotate.h"

#include "analysis/annotation/functions.h"
#include "base/text.h"
#include "view/annotate/sheet.h"
#include "view/report/plan.h"

enum {
	MOST_NAMESAKES_TOLD = 5
};

struct annotate_run {
	struct session *session;
	const struct annotate_options *options;
	const struct sink *sink;
	struct outbuf out;
	size_t printed;
	struct intmap unread;	      /* binaries whose code has been found missing */
	VEC(struct error *) failures; /* the first of each of those */
	struct error *absence;	      /* why an event has no function of the name */
};

static void run_free(struct annotate_run *run)
{
	outbuf_free(&run->out);
	intmap_free(&run->unread);
	vec_each(failure, &run->failures)
		error_free(*failure);
	vec_free(&run->failures);
	error_free(run->absence);
}

/* By -d and -S, and without a name by its share. */
static bool is_wanted(const struct annotate_run *run, const struct section *section,
		      const struct profiled_function *function)
{
	uint64_t whole = 0;

	for (size_t i = 0; i < section->count; i++)
		whole += section->tallies[i]->total.weight;
	if (!run->options->symbol &&
	    (!function->heat ||
	     percent_of(function->heat, whole) < run->options->report.percent_limit))
		return false;
	return code_filter_admits(&section->tallies[0]->code_filter,
				  (struct code){ function->frame });
}

static struct error *print_function(struct annotate_run *run, const struct section *section,
				    const struct profiled_function *function)
{
	scoped(arena_free) struct arena arena = { 0 };
	const struct tally *const *tallies =
		function_tallies(function, section->tallies, section->count, &arena);
	scoped(free_annotation) struct annotation *annotation = NULL;
	struct error *error = annotation_new(run->session, &run->options->model, tallies,
					     section->count, function->frame, &annotation);

	if (error) {
		bool is_new = !intmap_put(&run->unread, (uintptr_t)function->frame->binary, run);

		if (is_new)
			vec_push(&run->failures, error);
		else
			error_free(error);
		return NULL;
	}
	if (run->printed++ && !annotation->lines.count)
		out_char(&run->out, '\n');
	sheet_print(&(struct annotation_sheet){ run->options, annotation, section->tallies,
						run->sink->colour, &run->out });
	return sink_flush_if_full(run->sink, &run->out);
}

static void tell_namesakes(const struct annotate_run *run, const profiled_functions *functions)
{
	scoped(outbuf_free) struct outbuf names = { 0 };

	for (size_t i = 0; i < MIN(functions->count, (size_t)MOST_NAMESAKES_TOLD); i++)
		out_printf(&names, "%s%s in %s", i ? ", " : "", functions->items[i].name,
			   functions->items[i].frame->module);
	report_warning(run->session->reporter,
		       "'%s' names %zu functions, which follow hottest first: %s%s; a whole name "
		       "or -d picks among them",
		       run->options->symbol, functions->count, outbuf_string(&names),
		       functions->count > MOST_NAMESAKES_TOLD ? ", ..." : "");
}

static struct error *print_section(struct annotate_run *run, const struct section *section)
{
	const struct annotate_options *options = run->options;
	scoped(profiled_functions_free) profiled_functions functions = { 0 };
	scoped(arena_free) struct arena arena = { 0 };
	size_t kept = 0;

	if (options->symbol)
		run->absence =
			error_first(run->absence,
				    functions_choose(run->session, section->tallies, section->count,
						     options->symbol, &functions));
	else
		functions = functions_rank_apart(run->session, section->tallies, section->count,
						 &arena);
	vec_each(function, &functions)
		if (is_wanted(run, section, function))
			functions.items[kept++] = *function;
	functions.count = kept;
	if (options->symbol && functions.count > 1)
		tell_namesakes(run, &functions);
	vec_each(function, &functions)
		TRY(print_function(run, section, function));
	return NULL;
}

static struct error *print_sampled_events(struct annotate_run *run, const struct section *section)
{
	autofree const struct tally **tallies = xcalloc(section->count, sizeof(void *));
	struct section sampled = { tallies, 0, section->is_merged };

	for (size_t i = 0; i < section->count; i++)
		if (section->tallies[i]->total.count)
			tallies[sampled.count++] = section->tallies[i];
	return print_section(run, &sampled);
}

static struct error *conclude(struct annotate_run *run, bool has_samples)
{
	const char *symbol = run->options->symbol;
	bool fails = !run->printed && !run->options->skips_missing && run->failures.count;

	for (size_t i = fails; i < run->failures.count; i++)
		report_warning(run->session->reporter, "%s", run->failures.items[i]->message);
	if (fails)
		return error_new("%s", run->failures.items[0]->message);
	if (run->printed || run->failures.count)
		return NULL;
	if (run->absence)
		return error_new("%s", run->absence->message);
	if (symbol && has_samples)
		return error_new("'%s' has samples, but not in the binaries that -d or the "
				 "functions that -S names",
				 symbol);
	if (symbol)
		return error_new("%s has no samples in a function named '%s'",
				 run->session->header->name, symbol);
	if (has_samples)
		report_warning(run->session->reporter, "no function is left to annotate");
	return NULL;
}

struct error *annotate_text(struct session *session, const struct annotate_options *options,
			    const struct sink *sink)
{
	scoped(reading_free) struct reading reading = { 0 };
	scoped(run_free) struct annotate_run run = { session, options, sink };

	TRY(reading_start(&reading, session, &options->report));
	/* A caller is wanted though its stacks end in another binary. */
	TRY(reading_run(&reading, &options->report,
			(struct profile_options){
				KEEP_FRAME | (header_has_stacks(session->header) ||
							      !reading.weight->is_per_event
						      ? KEEP_STACK
						      : 0),
				.shown_code = SHOWS_FRAME, .ignores_frame_filter = true }));

	section_list sections = plan_sections(&reading, &options->report);
	bool has_samples = sections.count;
	struct error *error = NULL;

	vec_each(section, &sections)
		error = error
				?: (options->skips_empty ? print_sampled_events
							 : print_section)(&run, section);
	vec_free(&sections);
	TRY(error ?: sink_flush(sink, &run.out));
	return conclude(&run, has_samples);
}
