/* The forms of `script` that name a script: record NAME, report NAME, and NAME for both at once. */
#pragma once

#include "cli/script_handlers.h"

/* The invocation's operands, of which there is at least one, start with one of those forms. */
struct error *named_script_run(struct handler_options *options, struct input_options *input,
			       struct invocation *invocation);
