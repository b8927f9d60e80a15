#include "pipeline/call_pass.h"

#include "analysis/calls/call_chooser.h"

struct error *call_pass_run(const struct pipeline_options *options,
			    const struct recording *recording, struct chosen_calls **choice)
{
	/* It names no address, and the later pass tells of any gaps. */
	struct pipeline_options quiet = {
		.input = recording_reopening(recording, &options->input),
		.symbols = { .server_use = SERVERS_NEVER },
		.jobs = options->jobs,
	};
	scoped(close_session) struct session *session = NULL;
	scoped(close_consumer) struct consumer *chooser = NULL;

	quiet.input.reporter = NULL;
	TRY(pipeline_open(&quiet, &session));
	TRY(call_chooser_open(session, &options->filter, options->input.reporter, choice,
			      &chooser));
	return pipeline_run(session, &chooser, 1);
}
