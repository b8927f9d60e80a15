/* -D, for the commands that read a recording. */
#pragma once

#include "cli/input.h"
#include "view/dump/dump.h"

#define DUMP_OPTION(flag)                                                                          \
	OPTION_FLAG('D', "dump-raw-trace", flag, "every record, with its bytes and its fields")

/* For a command whose own output follows the dump. It is a pass of its own, so a pipe fails. */
struct error *dump_first(const struct input_options *input);
