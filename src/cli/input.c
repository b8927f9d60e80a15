#include "cli/input.h"

#include <sys/stat.h>
#include <unistd.h>

#include "cli/terminal.h"

static bool is_piped(int fd)
{
	struct stat status;

	return fstat(fd, &status) == 0 && S_ISFIFO(status.st_mode);
}

struct error *input_open(struct input_options *options, struct session **session)
{
	struct recording_options *input = &options->pipeline.input;

	if (input->path ? !strcmp(input->path, "-") : is_piped(STDIN_FILENO)) {
		input->path = NULL;
		input->fd = STDIN_FILENO;
	} else if (!input->path) {
		input->path = "perf.data";
	}
	if (options->quiet)
		terminal_silence_warnings();
	if (!input->reporter)
		input->reporter = terminal_reporter();
	return pipeline_open(&options->pipeline, session);
}
