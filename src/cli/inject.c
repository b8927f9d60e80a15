#include "rewrite/inject/inject.h"

#include <unistd.h>

#include "cli/command.h"
#include "cli/input.h"
#include "cli/terminal.h"
#include "format/output.h"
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

static struct error *explain_jit(void *target, const char *value)
{
	return error_new("dwell reads jitdumps directly, so leave this step out, and give the "
			 "recording itself to report or script");
}

static struct error *run(struct invocation *invocation)
{
	struct input_options input = { 0 };
	struct inject_options injection = { 0 };
	const char *output = "-";
	bool waits = false, calls = false;
	const struct option options[] = {
		OPTION_STRING('o', "output", "FILE", &output,
			      "where to write (default: -, standard output)"),
		OPTION_FLAG('s', "sched-stat", &waits,
			    "give each switch the length of its wait as its period"),
		OPTION_FLAG(0, "syscall-time", &calls,
			    "give each system call its length as its period"),
		OPTION_FLAG('b', "build-ids", &injection.build_ids,
			    "add the build ids of the mapped files"),
		OPTION_CALL('j', "jit", VALUE_NONE, NULL, explain_jit, NULL,
			    "refused: every command reads jitdumps directly"),
		INPUT_OPTIONS(&input),
		OPTION_END,
	};
	scoped(close_session) struct session *session = NULL;

	TRY(options_parse("inject [OPTIONS]", options, OPERANDS_NONE, &invocation->arguments));
	if (waits && calls)
		return error_new("--sched-stat and --syscall-time exclude each other: a wait in a "
				 "call would count twice");
	TRY(input_open(&input, &session));
	injection.symfs = input.pipeline.symbols.symfs;
	injection.injection = calls ? INJECT_SYSCALL_TIME : INJECT_NOTHING;
	if (waits)
		TRY(choose_waits(&input, session->header, &injection.injection));
	return explain_lost_reader(write_output(session, output, &injection));
}

static const struct command command = {
	"inject", "rewrite a recording so that other tools see time as periods", run
};
REGISTER(dwell_commands, command);
