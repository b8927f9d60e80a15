#include "cli/command.h"
#include "cli/input.h"
#include "cli/terminal.h"
#include "view/header/build_id_list.h"
#include "view/header/running_kernel.h"

static struct error *run(struct invocation *invocation)
{
	struct input_options input = { 0 };
	bool with_hits = false, kernel = false, kernel_maps = false;
	const struct option options[] = {
		OPTION_FLAG('H', "with-hits", &with_hits,
			    "list only the binaries that have samples"),
		OPTION_FLAG('k', "kernel", &kernel, "print the running kernel's build id instead"),
		OPTION_FLAG('m', "kernel-maps", &kernel_maps,
			    "likewise with its modules', and where each lies"),
		INPUT_OPTIONS(&input),
		OPTION_END,
	};
	scoped(close_session) struct session *session = NULL;

	TRY(options_parse("buildid-list [OPTIONS]", options, OPERANDS_NONE,
			  &invocation->arguments));
	if (kernel)
		return running_kernel_print_id(terminal_output());
	if (kernel_maps)
		return running_kernel_print_maps(terminal_reporter(), terminal_output());
	TRY(input_open(&input, &session));
	return build_id_list_print(session, with_hits, terminal_paged_output());
}

static const struct command command = { "buildid-list",
					"list a recording's binaries and their build ids", run };
REGISTER(dwell_commands, command);
