/*
 * Keeps a command off the terminal while that shows the browser. What it writes there goes to a
 * thread that keeps the end of it, and it reads nothing. Streams that are no terminal stay as they
 * are. All but the first function take NULL, for no command.
 */
#pragma once

#include "base/outbuf.h"
#include "capture/workload.h"

struct command_output;

/* Finish it even if this fails. */
struct error *command_output_open(struct command_output **output,
				  const struct workload_streams **streams);
/* Once the command has been forked. */
struct error *command_output_start(struct command_output *output);
/* Appends what is kept, unescaped. */
void command_output_copy(struct command_output *output, struct outbuf *out);
/* Once the command has ended and the screen is closed: writes that to the terminal, and frees. */
void command_output_finish(struct command_output *output, const struct reporter *reporter);
