#include "rewrite/inject/inject.h"

#include <libgen.h>
#include <unistd.h>

#include "cli/command.h"
#include "cli/input.h"
#include "cli/terminal.h"
#include "format/output.h"
#include "rewrite/needed_binaries.h"
#include "rewrite/record/output.h"

/*
 * A kernel sends sched_stat_* samples only with schedstats on, and mostly only system-wide, so a
 * stored recording is searched for one. With none, the switches tell the waits.
 */
static struct error *choose_waits(const struct input_options *input, const struct header *header,
				  enum injection *injection)
{
	struct pipeline_options quiet = input->pipeline;
	scoped(close_session) struct session *session = NULL;
	bool has_counts = inject_declares_counted_waits(header);

	quiet.input.reporter = NULL;
	if (has_counts && header->files.count) {
		TRY(pipeline_open(&quiet, &session));
		TRY(inject_find_counted_waits(session, &has_counts));
	}
	*injection = has_counts ? INJECT_COUNTED_WAITS : INJECT_WAITS;
	return NULL;
}

static struct error *write_output(struct session *session, const char *path,
				  struct inject_options *options)
{
	scoped(atomic_file_close) struct atomic_file file = { 0 };

	if (!strcmp(path, "-")) {
		if (isatty(STDOUT_FILENO))
			return error_new("a recording is not for a terminal; name a file with -o, "
					 "or use a pipe");
		options->sink = terminal_output();
		options->pipe_format = true;
		return inject(session, options);
	}
	TRY(output_create(session->header, path, &file));
	options->sink = &file.sink;
	options->pipe_format = file.in_place;
	TRY(inject(session, options));
	return atomic_file_commit(&file);
}

/* An earlier pass over the same recording. */
static struct error *find_needed(const struct input_options *input, const struct session *session,
				 struct session **needed)
{
	struct pipeline_options quiet = input->pipeline;

	quiet.input = pipeline_reopening(session, &quiet.input);
	quiet.input.reporter = NULL;
	TRY(pipeline_open(&quiet, needed));
	return mark_needed_binaries(*needed);
}

static struct error *run(struct invocation *invocation)
{
	struct input_options input = { 0 };
	struct inject_options injection = { 0 };
	const char *output = "-";
	bool waits = false, calls = false, drops_mappings = false;
	const struct option options[] = {
		OPTION_STRING('o', "output", "FILE", &output,
			      "where to write (default: -, standard output)"),
		OPTION_FLAG('s', "sched-stat", &waits,
			    "give each switch the length of its wait as its period"),
		OPTION_FLAG(0, "syscall-time", &calls,
			    "give each system call its length as its period"),
		OPTION_FLAG('b', "build-ids", &injection.build_ids,
			    "add the build ids of the mapped files"),
		OPTION_FLAG(0, "buildid-all", &injection.build_ids, "the same"),
		OPTION_FLAG(0, "mmap2-buildid-all", &injection.ids_in_mappings,
			    "likewise, and put each id in its mapping"),
		OPTION_FLAG('B', "mmap2-buildids", &drops_mappings,
			    "likewise, and drop the mappings of files that no sample leads to"),
		OPTION_STRING(0, "known-build-ids", "LIST", &injection.known_ids,
			      "take these ids for these files: 'ID PATH,ID PATH'"),
		OPTION_FLAG('j', "jit", &injection.jit,
			    "write and map an ELF file for each sampled function of a jitdump"),
		OPTION_FLAG(0, "convert-callchain", &injection.unwinds,
			    "unwind stack bytes, and keep call chains in their place"),
		OPTION_FLAG(0, "aslr", &injection.moves_addresses,
			    "move every mapping, so that the copy hides where code lay"),
		OPTION_STRING('k', NULL, "FILE", &input.pipeline.symbols.vmlinux,
			      "the same as --vmlinux"),
		INPUT_OPTIONS(&input),
		OPTION_END,
	};
	scoped(close_session) struct session *session = NULL;
	scoped(close_session) struct session *needed = NULL;

	TRY(options_parse("inject [OPTIONS]", options, OPERANDS_NONE, &invocation->arguments));
	if (waits && calls)
		return error_new("--sched-stat and --syscall-time exclude each other: a wait in a "
				 "call would count twice");
	injection.unwinds |= injection.moves_addresses;
	if ((waits || calls) && (injection.jit || injection.unwinds))
		return error_new("%s makes new samples, so run it first, and give its output to "
				 "--jit, --convert-callchain or --aslr",
				 waits ? "--sched-stat" : "--syscall-time");
	injection.ids_in_mappings |= drops_mappings;
	injection.build_ids |= injection.ids_in_mappings;
	input.pipeline.no_inlines = true;
	/* A jitdump is whole only once the recording has ended. */
	input.pipeline.input.stores_pipe = injection.jit || drops_mappings;
	TRY(input_open(&input, &session));
	if (drops_mappings)
		TRY(find_needed(&input, session, &needed));

	autofree char *output_path = xstrdup(output);

	injection.needed = needed;
	injection.folder = dirname(output_path);
	injection.symfs = input.pipeline.symbols.symfs;
	injection.injection = calls ? INJECT_SYSCALL_TIME : INJECT_NOTHING;
	if (waits)
		TRY(choose_waits(&input, session->header, &injection.injection));
	return explain_lost_reader(write_output(session, output, &injection));
}

static const struct command command = {
	"inject", "rewrite a recording so that other tools see waits, stacks and JIT code", run
};
REGISTER(dwell_commands, command);
