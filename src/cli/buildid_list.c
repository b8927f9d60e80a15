#include "cli/command.h"
#include "cli/input.h"
#include "cli/terminal.h"
#include "view/header/build_id_list.h"

static struct error *run(struct invocation *invocation)
{
	struct input_options input = { 0 };
	bool with_hits = false;
	const struct option options[] = {
		OPTION_FLAG('H', "with-hits", &with_hits,
			    "list only the binaries that have samples"),
		INPUT_OPTIONS(&input),
		OPTION_END,
	};
	scoped(close_session) struct session *session = NULL;

	TRY(options_parse("buildid-list [OPTIONS]", options, OPERANDS_NONE,
			  &invocation->arguments));
	TRY(input_open(&input, &session));

	/* With no list in its header, a recording has only its samples to say what matters. */
	with_hits |= !session->header->build_ids.count;
	scoped(close_consumer) struct consumer *list =
		build_id_list_new(session, with_hits, terminal_paged_output());

	return pipeline_run(session, &list, 1);
}

static const struct command command = { "buildid-list",
					"list a recording's binaries and their build ids", run };
REGISTER(dwell_commands, command);
