/* dwell list */
#include "view/list/list.h"

#include <sys/stat.h>

#include "base/atomic_file.h"
#include "cli/command.h"
#include "cli/terminal.h"
#include "format/output.h"

static struct error *write_list(const char *path, struct outbuf *out)
{
	scoped(atomic_file_close) struct atomic_file file = { 0 };

	if (!path || !strcmp(path, "-"))
		return sink_flush(terminal_paged_output(), out);
	TRY(output_check_text(NULL, path));
	TRY(atomic_file_create(&file, path, DEFFILEMODE));
	TRY(sink_flush(&file.sink, out));
	return atomic_file_commit(&file);
}

static struct error *run(struct invocation *invocation)
{
	scoped(outbuf_free) struct outbuf out = { 0 };
	struct list_options list = { .describes = true };
	const char *path = NULL;
	const struct option options[] = {
		OPTION_STRING(0, "unit", "PMU", &list.pmu, "list only what this PMU counts"),
		OPTION_FLAG('d', "desc", &list.describes,
			    "describe vendor events and metrics (the default)"),
		OPTION_FLAG('v', "long-desc", &list.describes_at_length,
			    "with a unit mask, describe its event too"),
		OPTION_FLAG(0, "details", &list.shows_details,
			    "show each event's encoding and each metric's formula"),
		OPTION_FLAG('j', "json", &list.json, "print an array of JSON objects"),
		OPTION_FLAG(0, "raw-dump", &list.names_only, "print just the names, on one line"),
		OPTION_FLAG(0, "raw", &list.names_only, "the same"),
		OPTION_STRING('o', "output", "FILE", &path, "print to FILE"),
		OPTION_TUNING(0, "deprecated", VALUE_NONE), /* No event is hidden for its age. */
		OPTION_TUNING(0, "debug", VALUE_NONE),
		OPTION_END,
	};

	TRY(options_parse(
		"list [OPTIONS] [hw|sw|tool|cache|pmu|vendor|tracepoint|metric|metricgroup|"
		"WORD|GLOB]...",
		options, OPERANDS_ANYWHERE, &invocation->arguments));
	if (list.json && list.names_only)
		return error_new("--json and --raw-dump exclude each other");
	list.words = invocation->arguments.words;
	list_print(&list, terminal_reporter(), &out);
	return write_list(path, &out);
}

static const struct command command = { "list", "list the events that can be recorded or counted",
					run };
REGISTER(dwell_commands, command);
