/* A whole recording, through the reader, the model, `script`, -D and `why`. */
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/files.h"
#include "pipeline/pipeline.h"
#include "view/dump/dump.h"
#include "view/header/header_text.h"
#include "view/script/script.h"
#include "view/why/answer.h"

static struct error *open_session(int input, struct session **session)
{
	/* Under a symfs that holds nothing, no path in the input leads to a file. */
	const struct pipeline_options options = { .input.fd = input,
						  .symbols.symfs = "/proc/self/attr",
						  .jobs = 1 };

	lseek(input, 0, SEEK_SET);
	return pipeline_open(&options, session);
}

static struct error *print_all(int input, bool dumps, const struct sink *sink)
{
	const struct script_options text = {
		.records = { .tasks = true,
			     .maps = true,
			     .switches = true,
			     .namespaces = true,
			     .cgroups = true,
			     .lost = true,
			     .rounds = true,
			     .bpf = true,
			     .text_pokes = true },
	};
	scoped(close_session) struct session *session = NULL;
	scoped(close_consumer) struct consumer *script = NULL;
	scoped(outbuf_free) struct outbuf header = { 0 };

	TRY(open_session(input, &session));
	header_describe(session->header, true, &header);
	TRY(script_new(session, &text, sink, &script));
	return dumps ? dump_records_with_lines(session, script, sink)
		     : pipeline_run(session, &script, 1);
}

/* This reads most of dwell's own records. */
static struct error *ask_why(int input, bool ignores_calls)
{
	scoped(close_session) struct session *session = NULL;
	scoped(why_answer_free) struct why_answer answer = { 0 };
	scoped(outbuf_free) struct outbuf out = { 0 };

	TRY(open_session(input, &session));
	TRY(why_ask(session, &(struct why_question){ .ignores_calls = ignores_calls }, "",
		    &answer));
	why_print_text(&answer, &out);
	why_print_json(&answer, &out);
	return NULL;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	scoped(close_fd) int input = memfd_create("recording", 0);
	scoped(close_fd) int nowhere = open("/dev/null", O_WRONLY);

	if (sink_write(&(struct sink){ input, "the input" }, data, size))
		abort();
	error_free(print_all(input, size % 2, &(struct sink){ nowhere, "nowhere" }));
	error_free(ask_why(input, true));
	error_free(ask_why(input, false));
	return 0;
}
