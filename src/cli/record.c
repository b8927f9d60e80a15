/* dwell record */
#include "cli/command_arguments.h"
#include "cli/record_options.h"
#include "cli/record_series.h"
#include "cli/terminal.h"

#define MEGABYTE (1024.0 * 1024.0)

/* Scripts look for these lines, so they are perf's to the letter. */
static void show_summary(const struct record_summary *summary, const char *path)
{
	scoped(outbuf_free) struct outbuf out = { 0 };

	out_printf(&out, "[ perf record: Woken up %" PRIu64 " times to write data ]\n",
		   summary->wakeups);
	if (summary->stamped_path)
		out_dump_line(&out, summary->stamped_path);
	out_printf(&out, "[ perf record: Captured and wrote %.3f MB ",
		   (double)summary->size / MEGABYTE);
	out_name(&out, path ?: "-");
	if (summary->stamped_path)
		out_text(&out, ".<timestamp>");
	else
		out_printf(&out, " (%" PRIu64 " samples)", summary->samples);
	if (summary->late_samples)
		out_printf(&out, ", %" PRIu64 " with stack bytes, as unwinding fell behind",
			   summary->late_samples);
	if (summary->after_compression)
		out_printf(&out, ", compressed (original %.3f MB, ratio is %.3f)",
			   (double)summary->before_compression / MEGABYTE,
			   (double)summary->before_compression /
				   (double)summary->after_compression);
	out_text(&out, " ]\n");
	if (summary->runtimes)
		out_printf(&out, "[ dwell record: %s ]\n", summary->runtimes);
	error_free(sink_flush(terminal_errors(), &out));
}

struct error *record_command(const char *name, const struct record_additions *additions,
			     struct invocation *invocation)
{
	scoped(record_arguments_free) struct record_arguments parsed = { 0 };
	struct record_options *options = &parsed.options;
	struct record_summary summary = { 0 };
	struct recorder *recorder = NULL;

	TRY(record_arguments_parse(&parsed, name, additions->options, &invocation->arguments));
	if (parsed.is_dry_run)
		return NULL;
	if (options->runtime_names &&
	    (!invocation->arguments.count || !target_is_only_command(&options->target)))
		return error_new("--runtime-names is for a command that dwell starts and follows "
				 "alone, so it needs one, and goes with no other target");
	TRY(choose_recording_output(&options->path, &options->pipe));

	autofree char **command_line = command_line_to_store(invocation);

	if (parsed.is_quiet)
		terminal_silence_warnings();
	options->workload = invocation->arguments.words;
	options->command_line = command_line;
	options->reporter = terminal_reporter();
	options->lists_attrs = terminal_verbosity() > 1;
	if (additions->settle)
		TRY(additions->settle(additions->self, options));

	struct error *error = recorder_open(options, &recorder) ?: recorder_run(recorder, &summary);

	if (summary.is_written && !parsed.is_quiet && !(error && error->code))
		show_summary(&summary, summary.other_path ?: options->path);
	recorder_close(recorder);
	invocation->status = summary.status;
	return error;
}

static struct error *run(struct invocation *invocation)
{
	return record_command("record", &(struct record_additions){ 0 }, invocation);
}

static const struct command record = { "record", "record a command, processes or the whole system",
				       run };
REGISTER(dwell_commands, record);
