/*
 * A recorded command's arguments may hold secrets, and they are in the recorder's own command line
 * too. There they always follow "--" and the command's name, so that they can be left out.
 */
#pragma once

#include "cli/command.h"
#include "model/session.h"

#define ARGUMENTS_OPTION(flag, where)                                                              \
	OPTION_FLAG(0, "arguments", flag, where "keep programs' arguments, which may hold secrets")

/* Once the options are parsed: dwell's command line as it is to be stored. Free just the array. */
char **command_line_to_store(const struct invocation *invocation);
/* For a page or an export. Where perf's command line is unclear, more is hidden, not less. */
void hide_command_arguments(struct session *session);
