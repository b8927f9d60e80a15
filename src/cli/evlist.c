#include "cli/command.h"
#include "cli/input.h"
#include "cli/terminal.h"
#include "view/header/event_list.h"

static struct error *run(struct invocation *invocation)
{
	struct input_options input = { 0 };
	struct event_list_options list = { 0 };
	const struct option options[] = {
		OPTION_FLAG('F', "freq", &list.frequency, "show how often each event samples"),
		OPTION_FLAG('v', "verbose", &list.attributes, "show each event's attributes"),
		OPTION_FLAG('g', "group", &list.groups, "show groups instead of their members"),
		OPTION_FLAG(0, "trace-fields", &list.trace_fields,
			    "show the fields of tracepoints"),
		INPUT_OPTIONS(&input),
		OPTION_END,
	};
	scoped(close_session) struct session *session = NULL;
	scoped(outbuf_free) struct outbuf out = { 0 };

	TRY(options_parse("evlist [OPTIONS]", options, OPERANDS_NONE, &invocation->arguments));
	if (list.groups && (list.frequency || list.attributes))
		return error_new("--group goes with neither --freq nor --verbose");
	TRY(input_open(&input, &session));
	event_list_print(session->header, &list, &out);
	return sink_flush(terminal_paged_output(), &out);
}

static const struct command command = { "evlist", "list a recording's events", run };
REGISTER(dwell_commands, command);
