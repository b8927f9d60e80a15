#include "cli/sched_stats.h"

#include "capture/scheduler_watch.h"
#include "cli/terminal.h"
#include "rewrite/stat/scheduler_recording.h"
#include "view/sched/count_tables.h"

struct stats_request {
	struct recording_options *input;
	const char *output;
	cpu_list cpus;
	bool explains;
};

static struct error *show(const struct stats_request *request,
			  const struct scheduler_counts *counts,
			  const struct scheduler_counts *other)
{
	struct count_table_options options = { &request->cpus, request->explains,
					       terminal_reporter() };

	return sched_count_tables(counts, other, &options, terminal_paged_output());
}

static struct error *load(const struct stats_request *request, const char *path,
			  struct scheduler_counts *counts)
{
	struct recording_options input = { .path = strcmp(path, "-") != 0 ? path : NULL,
					   .force = request->input->force,
					   .reporter = terminal_reporter() };

	return scheduler_counts_load(counts, &input);
}

static struct error *run_live(const struct stats_request *request, struct invocation *invocation)
{
	scoped(scheduler_counts_free) struct scheduler_counts counts = { 0 };

	TRY(cpus_check_online(&request->cpus));
	TRY(scheduler_watch(&counts, invocation->arguments.words, terminal_reporter(),
			    &invocation->status));
	return show(request, &counts, NULL);
}

static struct error *run_record(const struct stats_request *request, struct invocation *invocation)
{
	const char *path = request->output ?: DEFAULT_RECORDING;
	scoped(outbuf_free) struct outbuf line = { 0 };
	struct record_options options = {
		.path = path,
		.workload = invocation->arguments.words,
		.command_line = invocation->command_line,
		.reporter = terminal_reporter(),
	};

	if (!strcmp(path, "-"))
		return error_new("the scheduler's counters cannot be recorded in a pipe");
	TRY(cpus_check_online(&request->cpus));
	TRY(record_scheduler_counts(&options, &request->cpus, &invocation->status));
	out_text(&line, "[ dwell sched stats: wrote two readings to ");
	out_name(&line, path);
	out_text(&line, " ]\n");
	return sink_flush(terminal_errors(), &line);
}

static struct error *run_report(const struct stats_request *request, struct invocation *invocation)
{
	scoped(scheduler_counts_free) struct scheduler_counts counts = { 0 };

	(void)invocation;
	TRY(load(request, request->input->path ?: DEFAULT_RECORDING, &counts));
	return show(request, &counts, NULL);
}

static struct error *run_diff(const struct stats_request *request, struct invocation *invocation)
{
	scoped(scheduler_counts_free) struct scheduler_counts old = { 0 }, new = { 0 };
	char **words = invocation->arguments.words;
	int count = invocation->arguments.count;

	if (count > 2)
		return error_new("'sched stats diff' compares two recordings, not %d", count);
	TRY(load(request, count == 2 ? words[0] : DEFAULT_RECORDING ".old", &old));
	TRY(load(request, count ? words[count - 1] : DEFAULT_RECORDING, &new));
	return show(request, &old, &new);
}

static const struct stats_mode {
	const char *word; /* NULL in the last, which takes any other for a command */
	enum operands operands;
	struct error *(*run)(const struct stats_request *request, struct invocation *invocation);
} modes[] = {
	{ "record", OPERANDS_END_OPTIONS, run_record },
	{ "report", OPERANDS_NONE, run_report },
	{ "diff", OPERANDS_ANYWHERE, run_diff },
	{ NULL, OPERANDS_END_OPTIONS, run_live },
};

struct error *run_sched_stats(struct input_options *input, struct invocation *invocation)
{
	struct arguments *arguments = &invocation->arguments;
	struct stats_request request = { &input->pipeline.input };
	const struct stats_mode *mode = modes;
	const char *cpus = NULL;
	const struct option options[] = {
		OPTION_HEADING("The scheduler's counters, for the whole system"),
		OPTION_STRING('C', "cpu", "LIST", &cpus, "only these CPUs, such as 0,2-3"),
		OPTION_FLAG('v', "verbose", &request.explains,
			    "say what each counter counts, in place of its name"),
		OPTION_STRING('o', "output", "FILE", &request.output,
			      "what record writes (default: perf.data)"),
		OPTION_STRING('i', "input", "FILE", &request.input->path,
			      "what report reads (default: perf.data)"),
		OPTION_FLAG('f', "force", &request.input->force,
			    "read files that belong to another user"),
		OPTION_END,
	};

	TRY(options_parse(SCHED_STATS_USAGE, options, OPERANDS_END_OPTIONS, arguments));
	while (mode->word && !(arguments->count && !strcmp(*arguments->words, mode->word)))
		mode++;
	if (mode->word) {
		arguments->words++;
		arguments->count--;
		TRY(options_parse(SCHED_STATS_USAGE, options, mode->operands, arguments));
	}
	if (input->dumps_first)
		return error_new("'dwell report -D' shows the records of 'sched stats'");
	if (request.input->path && mode->run != run_report)
		return error_new("-i is for 'sched stats report'");
	if (request.output && mode->run != run_record)
		return error_new("-o is for 'sched stats record'");
	if (cpus)
		TRY(cpus_parse(cpus, &request.cpus));

	struct error *error = mode->run(&request, invocation);

	vec_free(&request.cpus);
	return error;
}
