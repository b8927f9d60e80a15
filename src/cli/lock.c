/* dwell lock */
#include <sys/stat.h>

#include "analysis/locks/kernel_locks.h"
#include "base/text.h"
#include "cli/dump.h"
#include "cli/input.h"
#include "cli/live.h"
#include "cli/refusals.h"
#include "cli/terminal.h"
#include "format/output.h"
#include "view/lock/contention.h"
#include "view/lock/futex_events.h"

struct lock_capture {
	bool per_process, futex, no_futex;
};

/* clang-format off */
#define FUTEX_OPTIONS(capture) \
	OPTION_FLAG(0, "futex", &(capture)->futex, \
		    "programs' locks too (default: unless whole CPUs are watched)"), \
	OPTION_FLAG(0, "no-futex", &(capture)->no_futex, "only the kernel's locks")
/* clang-format on */

struct lock_command {
	struct contention_options contention;
	struct input_options input;
	struct record_options record;
	struct lock_capture capture;
	const char *output;
	bool is_live, dump;
};

/* perf pairs the two ends by their stacks, so both have one. */
static struct error *add_events(const struct lock_capture *capture, struct record_options *options)
{
	struct error *error = events_parse(&options->events, CONTENTION_BEGIN "," CONTENTION_END);

	if (error)
		return error_wrap(error, "cannot record waits for the kernel's locks, which Linux "
					 "traces from 5.19 on");
	if (capture->futex ||
	    !(capture->no_futex || options->target.all_cpus || options->target.cpus))
		TRY(futex_add_events(options));
	options->sample_cpu = true;
	if (options->call_graph.mode == CALL_GRAPH_UNSET)
		options->call_graph.mode = CALL_GRAPH_FP;
	return NULL;
}

static struct error *settle_recording(void *self, struct record_options *options)
{
	const struct lock_capture *capture = self;

	if (options->frequency || options->period > 1)
		return error_new("the two ends of a wait can be paired only if all are recorded, "
				 "so -F and -c do not apply");
	TRY(choose_system_or_process(capture->per_process, options));
	return add_events(capture, options);
}

static struct error *run_record(struct invocation *invocation)
{
	struct lock_capture capture = { 0 };
	const struct option options[] = {
		OPTION_HEADING("Locks (default: the kernel's, in the whole system, with -g)"),
		PER_PROCESS_OPTION(&capture.per_process),
		FUTEX_OPTIONS(&capture),
		OPTION_END,
	};

	return record_command("lock record",
			      &(struct record_additions){ options, settle_recording, &capture },
			      invocation);
}

static struct error *parse(struct lock_command *command, struct arguments *arguments)
{
	struct contention_options *table = &command->contention;
	/* clang-format off */
	const struct option options[] = {
		OPTION_HEADING("Rows (default: one for each call path)"),
		OPTION_FLAG('t', "threads", &table->by_thread, "one for each thread"),
		OPTION_FLAG('l', "lock-addr", &table->by_lock, "one for each lock"),
		OPTION_STRING('k', "key", "FIELD", &table->key,
			      "sort by contended, wait_total (default), wait_max,\n"
			      "wait_min or avg_wait"),
		OPTION_STRING('F', "field", "LIST", &table->fields, "show these of them"),
		OPTION_UNSIGNED('E', "entries", "N", &table->most_rows, "only the first N"),
		OPTION_COUNT('v', "verbose", &table->verbosity, "show each call path"),
		OPTION_UNSIGNED(0, "max-stack", "N", &table->path_depth,
				"a path is the innermost N frames (default: 8)"),
		OPTION_UNSIGNED(0, "stack-skip", "N", &table->skipped_frames,
				"look for the caller only after N frames (default: 0)"),
		OPTION_STRING('x', "field-separator", "TEXT", &table->separator,
			      "cells for a program to read, with times in nanoseconds"),
		OPTION_STRING(0, "output", "FILE", &command->output,
			      "write to FILE (default: standard output)"),
		DUMP_OPTION(&command->dump),
		OPTION_HEADING("Which waits"),
		OPTION_CALL('Y', "type-filter", VALUE_REQUIRED, "LIST", input_add_list, &table->types,
			    "types of lock, such as spinlock,rwsem:W"),
		OPTION_CALL('L', "lock-filter", VALUE_REQUIRED, "LIST", input_add_list, &table->locks,
			    "locks, by name or address"),
		OPTION_CALL('S', "callstack-filter", VALUE_REQUIRED, "LIST", input_add_list,
			    &table->functions, "paths with a function whose name holds one of these"),
		OPTION_STRING('p', "pid", "LIST", &command->record.target.pids, "processes"),
		OPTION_STRING(0, "tid", "LIST", &command->record.target.tids, "threads"),
		OPTION_STRING('C', "cpu", "LIST", &command->record.target.cpus, "CPUs, such as 0,2-3"),
		TIME_OPTION(&command->input),
		NOISE_OPTIONS(&command->input),
		OPTION_HEADING("Live"),
		OPTION_FLAG('b', "use-bpf", &command->is_live,
			    "watch a command, -p, --tid, -C or -a now; no BPF is used"),
		OPTION_FLAG('a', "all-cpus", &command->record.target.all_cpus, "the whole system"),
		FUTEX_OPTIONS(&command->capture),
		RING_OPTION(&command->record),
		INPUT_OPTIONS(&command->input),
		OPTION_TUNING('M', "map-nr-entries", VALUE_REQUIRED),
		OPTION_END,
	};
	/* clang-format on */

	return options_parse("lock contention [OPTIONS]\n"
			     "       dwell lock contention -b [OPTIONS] [--] [COMMAND...]\n"
			     "       dwell lock record [--per-process] [OPTIONS OF record] [--] "
			     "[COMMAND...]\n"
			     "       dwell lock script [OPTIONS OF script]",
			     options, OPERANDS_END_OPTIONS, arguments);
}

/* A live run has no `recording`: it opens this first, as a mistyped path would waste the run. */
static struct error *open_output(const char *path, const struct header *recording,
				 struct atomic_file *file)
{
	return path ? output_create_text(recording, path, file) : NULL;
}

static struct error *tabulate_file(struct lock_command *command, const struct arguments *operands,
				   struct atomic_file *file, struct outbuf *text)
{
	const struct target_options *target = &command->record.target;
	struct filter_options *filter = &command->input.pipeline.filter;
	scoped(close_session) struct session *session = NULL;

	if (operands->count || target->all_cpus || command->record.ring_size ||
	    command->capture.futex || command->capture.no_futex)
		return error_new("a command, -a, -m and --[no-]futex are for watching locks now, "
				 "which takes -b");
	if (command->dump)
		TRY(dump_first(&command->input));
	filter->pids = target->pids;
	filter->tids = target->tids;
	filter->cpus = target->cpus;
	TRY(input_open(&command->input, &session));
	TRY(open_output(command->output, session->header, file));
	return contention_report(session, &command->contention, text);
}

static struct error *read_live(struct lock_command *command, struct outbuf *text)
{
	scoped(close_session) struct session *session = NULL;

	TRY(pipeline_open(&command->input.pipeline, &session));
	return contention_report(session, &command->contention, text);
}

static struct error *tabulate_live(struct lock_command *command, struct invocation *invocation,
				   struct atomic_file *file, struct outbuf *text)
{
	struct recording_options *input = &command->input.pipeline.input;
	struct record_options *record = &command->record;
	const struct target_options *target = &record->target;
	struct live_recording *live;

	if (input->path || command->dump)
		return error_new("-b watches locks now, so it does not go with -i or -D");
	if (!invocation->arguments.count && !target->all_cpus && !target->pids && !target->tids &&
	    !target->cpus)
		return error_new("-b needs a command, -p PID, or -a for the whole system");
	if (command->input.quiet)
		terminal_silence_warnings();
	input->reporter = terminal_reporter();
	record->workload = invocation->arguments.count ? invocation->arguments.words : NULL;
	record->command_line = invocation->command_line;
	TRY(filter_options_check(&command->input.pipeline.filter));
	TRY(add_events(&command->capture, record));
	TRY(open_output(command->output, NULL, file));
	TRY(live_recording_start(record, &live, &input->fd));

	struct error *error = read_live(command, text);

	return error_first(live_recording_finish(live, &invocation->status), error);
}

static void free_command(struct lock_command *command)
{
	events_free(&command->record.events);
}

static struct error *run_contention(struct invocation *invocation, bool is_named)
{
	scoped(free_command) struct lock_command command = { 0 };
	scoped(atomic_file_close) struct atomic_file file = { 0 };
	scoped(outbuf_free) struct outbuf text = { 0 };

	TRY(parse(&command, &invocation->arguments));
	if (!is_named)
		return error_new("say what to do: 'dwell lock record [OPTIONS] -- COMMAND', 'dwell "
				 "lock contention [OPTIONS]' or 'dwell lock script [OPTIONS]'");
	command.contention.omits_heading = command.input.quiet;
	TRY(contention_check(&command.contention));
	TRY(command.is_live ? tabulate_live(&command, invocation, &file, &text)
			    : tabulate_file(&command, &invocation->arguments, &file, &text));
	if (!command.output)
		return sink_flush(terminal_paged_output(), &text);
	TRY(sink_flush(&file.sink, &text));
	return atomic_file_commit(&file);
}

static struct error *run_script(struct invocation *invocation)
{
	registry_each(row, dwell_commands)
		if (!strcmp((*row)->name, "script"))
			return (*row)->run(invocation);
	return NULL;
}

/* As in perf, the options that subcommands share may come first. Returns the next word. */
static char **skip_shared_options(char **word)
{
	static const char *const with_value[] = { "-i", "--input", "--kallsyms", "--vmlinux",
						  "--output" };

	for (; *word && **word == '-' && (*word)[1]; word++)
		for (size_t i = 0; i < ARRAY_SIZE(with_value); i++)
			if (word[1] && !strcmp(*word, with_value[i])) {
				word++;
				break;
			}
	return word;
}

static bool abbreviates(const char *word, const char *name)
{
	return strlen(word) >= 3 && starts_with(name, word);
}

static struct error *run_lock(struct invocation *invocation)
{
	struct arguments *arguments = &invocation->arguments;
	char **word = skip_shared_options(arguments->words);
	const char *verb = *word ?: "";

	if (*word) {
		for (; word > arguments->words; word--)
			word[0] = word[-1];
		arguments->words++;
		arguments->count--;
	}
	if (abbreviates(verb, "record"))
		return run_record(invocation);
	if (abbreviates(verb, "script"))
		return run_script(invocation);
	if (abbreviates(verb, "report") || abbreviates(verb, "info"))
		return error_new("dwell has no 'lock %s': %s", verb,
				 refusal_reason("lock", "report"));
	return run_contention(invocation, abbreviates(verb, "contention"));
}

static const struct command lock = { "lock", "record and tabulate waits for locks", run_lock };
REGISTER(dwell_commands, lock);
