#include "cli/dump.h"

#include "cli/terminal.h"

struct error *dump_first(const struct input_options *input)
{
	struct input_options own = { .pipeline.input = input->pipeline.input,
				     .quiet = input->quiet };
	scoped(close_session) struct session *session = NULL;

	TRY(input_open(&own, &session));
	if (!own.pipeline.input.path || !session->header->files.count)
		return error_new("-D would leave nothing of %s for this command to read; store it "
				 "in a file, or use 'dwell report -D'",
				 session->header->name);
	return dump_records(session, terminal_paged_output());
}
