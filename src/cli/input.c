#include "cli/input.h"

#include <unistd.h>

#include "base/files.h"
#include "cli/terminal.h"

struct error *input_open(struct input_options *options, struct session **session)
{
	struct recording_options *input = &options->pipeline.input;

	if (input->path ? !strcmp(input->path, "-") : is_pipe(STDIN_FILENO)) {
		input->path = NULL;
		input->fd = STDIN_FILENO;
	} else if (!input->path) {
		input->path = DEFAULT_RECORDING;
	}
	if (options->quiet)
		terminal_silence_warnings();
	if (!input->reporter)
		input->reporter = terminal_reporter();
	return pipeline_open(&options->pipeline, session);
}
