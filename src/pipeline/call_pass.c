#include "pipeline/call_pass.h"

#include "analysis/calls/call_chooser.h"

struct error *early_pass_open(const struct pipeline_options *options,
			      const struct recording *recording, struct session **session)
{
	struct pipeline_options quiet = {
		.input = recording_reopening(recording, &options->input),
		.symbols = { .server_use = SERVERS_NEVER },
		.jobs = options->jobs,
	};

	quiet.input.reporter = NULL;
	return pipeline_open(&quiet, session);
}

struct error *call_pass_run(const struct pipeline_options *options,
			    const struct recording *recording, struct chosen_calls **choice)
{
	scoped(close_session) struct session *session = NULL;
	scoped(close_consumer) struct consumer *chooser = NULL;

	TRY(early_pass_open(options, recording, &session));
	TRY(call_chooser_open(session, &options->filter, options->input.reporter, choice,
			      &chooser));
	return pipeline_run(session, &chooser, 1);
}
