/* dwell why */
#include <sys/stat.h>
#include <unistd.h>

#include "base/files.h"
#include "base/shell_words.h"
#include "cli/command.h"
#include "cli/command_arguments.h"
#include "cli/idle_option.h"
#include "cli/input.h"
#include "cli/live.h"
#include "cli/terminal.h"
#include "cli/why_record.h"
#include "view/notices.h"
#include "view/page/page.h"
#include "view/why/answer.h"

struct why_settings {
	struct target_options target;
	const char *output, *page;
	size_t ring_size;
	bool no_runtime_names, json, keeps_arguments;
	const char *slower_than;
	struct call_limit limit;
	struct why_question question;
	struct input_options input;
	struct outbuf reading; /* the options that `report` must be given too */
};

/* Those of the rows that were given, as a shell takes them. */
static void out_given(struct outbuf *out, const struct option *row)
{
	for (; row->help; row++) {
		bool is_text = row->set == option_set_string || row->set == input_add_expression ||
			       row->set == input_add_list || row->set == input_set_symfs;
		const char *value = is_text ? *(const char **)row->target : NULL;

		if (value || (row->set == option_set_flag && *(bool *)row->target)) {
			out_printf(out, " --%s", row->name);
			if (value)
				out_shell_text(out, value);
		}
	}
}

static struct error *parse(struct why_settings *settings, struct arguments *arguments)
{
	struct input_options *input = &settings->input;
	const struct option options[] = {
		OPTION_HEADING("What to record"),
		OPTION_STRING('p', "pid", "LIST", &settings->target.pids,
			      "these processes and their children, until Ctrl-C or COMMAND ends"),
		OPTION_STRING('t', "tid", "LIST", &settings->target.tids,
			      "these threads, likewise"),
		OPTION_FLAG('a', "all-cpus", &settings->target.all_cpus, "every process, likewise"),
		OPTION_STRING('o', "output", "FILE", &settings->output,
			      "keep the recording here (default: perf.data)"),
		RING_OPTION(settings),
		OPTION_FLAG(0, "no-runtime-names", &settings->no_runtime_names,
			    "do not have Python, Node.js and Java name their functions"),
		OPTION_HEADING("What to answer"),
		OPTION_STRING('i', "input", "FILE", &input->pipeline.input.path,
			      "record nothing, and answer from this; - is standard input"),
		OPTION_STRING(0, "calls", "FUNC", &settings->question.function,
			      "time this function, and say why its slowest calls are slow"),
		OPTION_STRING(
			0, "slower-than", "TIME", &settings->slower_than,
			"which calls are slow, such as 30ms or p95 (default: the slowest 1%)"),
		OPTION_FLAG(0, "no-calls", &settings->question.ignores_calls,
			    "answer for all of a recording that times a function"),
		OPTION_STRING(0, "html", "FILE", &settings->page,
			      "also write a page that starts with the answer"),
		ARGUMENTS_OPTION(&settings->keeps_arguments, "on the page, "),
		OPTION_FLAG(0, "json", &settings->json, "one line of JSON instead of text"),
		OPTION_HEADING(
			"Filters (a LIST is comma-separated, or file://PATH with one a line)"),
		TIME_OPTION(input),
		OPTION_STRING('c', "comms", "LIST", &input->pipeline.filter.comms, "thread names"),
		NOISE_OPTIONS(input),
		OPTION_CALL(0, "show-idle", VALUE_NONE, NULL, option_show_idle,
			    &input->pipeline.idle,
			    "keep the time that threads only waited for work"),
		OPTION_HEADING("Reading"),
		READING_OPTIONS(input),
		OPTION_END,
	};
	const struct option *first_shared = options;

	TRY(options_parse("why [OPTIONS] [--] COMMAND | -p PID [COMMAND] | -a [COMMAND] | -i FILE",
			  options, OPERANDS_END_OPTIONS, arguments));
	while (first_shared->target != &settings->json)
		first_shared++;
	out_text(&settings->reading, " ");
	out_given(&settings->reading, first_shared + 1);
	if (input->pipeline.idle == IDLE_SHOWN)
		out_text(&settings->reading, " --show-idle");
	if (settings->question.ignores_calls &&
	    (settings->question.function || settings->slower_than))
		return error_new("--no-calls goes with neither --calls nor --slower-than");
	if (settings->keeps_arguments && !settings->page)
		return error_new("--arguments needs --html");
	if (settings->slower_than) {
		TRY(call_limit_parse("--slower-than", settings->slower_than, &settings->limit));
		settings->question.limit = &settings->limit;
	}
	return NULL;
}

static struct error *answer_from_input(struct why_settings *settings,
				       const struct why_recording *recording,
				       const struct sink *sink)
{
	scoped(notices_free) struct notices notices;
	scoped(close_session) struct session *session = NULL;
	scoped(why_answer_free) struct why_answer answer = { 0 };
	scoped(outbuf_free) struct outbuf out = { 0 };
	struct recording_options *input = &settings->input.pipeline.input;

	notices_init(&notices, terminal_reporter());
	notices_hold(&notices, true);
	input->reporter = &notices.reporter;
	vec_each(lack, &recording->lacks)
		why_add_note(&answer, "%s", *lack);
	answer.knows_lacks = recording->lacks.count;
	if (recording->runtimes)
		why_add_note(&answer, "dwell %s; --no-runtime-names turns nothing on",
			     recording->runtimes);

	struct error *error = input_open(&settings->input, &session);

	out_text(&out, "-i");
	out_shell_text(&out, input->path ?: "-");
	out_text(&out, outbuf_string(&settings->reading) + 1);
	error = error ?: why_ask(session, &settings->question, outbuf_string(&out), &answer);
	if (error) {
		notices_hold(&notices, false);
		return error;
	}
	vec_each(warning, &notices.warnings)
		why_add_note(&answer, "%s", *warning);
	if (settings->input.quiet)
		answer.notes.count = 0;
	out.size = 0;
	(settings->json ? why_print_json : why_print_text)(&answer, &out);
	return sink_flush(sink, &out);
}

/* It reads the recording again, since the answer in the terminal shows what a page must hide. */
static struct error *write_page(struct why_settings *settings)
{
	static const struct reporter
		deaf; /* The answer has had its notes, and the page lists all. */
	scoped(close_session) struct session *session = NULL;
	const struct report_options options = { .filter = &settings->input.pipeline.filter };

	if (!settings->page)
		return NULL;
	settings->input.pipeline.input.reporter = &deaf;
	TRY(input_open(&settings->input, &session));
	if (!settings->keeps_arguments)
		hide_command_arguments(session);
	return page_of_answer(session, &options, &settings->question, settings->page);
}

static struct error *record_and_answer(struct why_settings *settings, struct invocation *invocation)
{
	scoped(why_recording_free) struct why_recording recording = {
		.ring_size = settings->ring_size,
		.calls = settings->question.function,
		.no_runtime_names = settings->no_runtime_names,
	};
	const char *path = settings->output ?: DEFAULT_RECORDING;
	struct stat status;

	if (settings->input.pipeline.input.path)
		return error_new("-i answers from a recording, so it goes with no command, -p, -t "
				 "or -a");
	if (!strcmp(path, "-") ||
	    (!stat(path, &status) && !S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode)))
		return error_new("why reads its recording back, so -o needs a regular file");

	if (settings->slower_than && !settings->question.function)
		return error_new("--slower-than needs --calls FUNC");
	TRY(filter_options_check(&settings->input.pipeline.filter));

	struct error *error = why_record(&settings->target, path, invocation, &recording);

	invocation->status = recording.status;
	if (!recording.path)
		return error;
	settings->input.pipeline.input.path = recording.path;
	settings->question.function = NULL; /* The recording has it, perhaps by a fuller name. */
	return error_first(error, answer_from_input(settings, &recording, terminal_errors())
					  ?: write_page(settings));
}

static struct error *check_second_reading(const struct why_settings *settings)
{
	const char *path = settings->input.pipeline.input.path;
	struct stat status;
	bool is_piped =
		path ? !strcmp(path, "-") || (!stat(path, &status) && S_ISFIFO(status.st_mode))
		     : is_pipe(STDIN_FILENO);

	if (settings->page && is_piped)
		return error_new("why --html cannot read a pipe; 'dwell report --html' can, and "
				 "its page starts with the same answer");
	return NULL;
}

static struct error *answer(struct why_settings *settings, struct invocation *invocation)
{
	const struct target_options *target = &settings->target;

	TRY(parse(settings, &invocation->arguments));
	if (invocation->arguments.count || target->pids || target->tids || target->all_cpus)
		return record_and_answer(settings, invocation);
	if (settings->output || settings->ring_size)
		return error_new("-o and -m need something to record: a command, -p PID or -a");
	if (!settings->input.pipeline.input.path && !is_pipe(STDIN_FILENO) &&
	    access(DEFAULT_RECORDING, F_OK))
		return error_new("there is no " DEFAULT_RECORDING " here to answer from; use "
				 "'dwell why COMMAND', 'dwell why -p PID' or 'dwell why -i FILE'");
	TRY(check_second_reading(settings));
	TRY(answer_from_input(settings, &(struct why_recording){ 0 }, terminal_output()));
	return write_page(settings);
}

static struct error *run(struct invocation *invocation)
{
	struct why_settings settings = { 0 };
	struct error *error = answer(&settings, invocation);

	outbuf_free(&settings.reading);
	return error;
}

static const struct command why_command = {
	.name = "why",
	.summary = "say why a command or a server is slow, or why it hangs",
	.run = run,
};
REGISTER(dwell_commands, why_command);
