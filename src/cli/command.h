/* A subcommand. Each has a file here, and adds itself with REGISTER(dwell_commands, ...). */
#pragma once

#include "base/registry.h"
#include "cli/options.h"

struct invocation {
	struct arguments arguments; /* those after the command's name */
	char *const *command_line;  /* all of argv, as it was typed */
	int status;		    /* to exit with if the command returns no error */
};

struct command {
	const char *name, *summary;
	struct error *(*run)(struct invocation *invocation);
};

DECLARE_REGISTRY(dwell_commands, struct command);

/* Whether the program was started through a link of this name. */
bool is_linked_as(const char *name);
struct error *command_run(const char *name, struct invocation *invocation);
