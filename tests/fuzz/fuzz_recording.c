/* A whole recording, through the reader, the model and `script`. */
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/files.h"
#include "pipeline/pipeline.h"
#include "view/header/header_text.h"
#include "view/script/script.h"

static struct error *print_all(int input, const struct sink *sink)
{
	/* Under a symfs that holds nothing, no path in the input leads to a file. */
	const struct pipeline_options options = { .input.fd = input,
						  .symbols.symfs = "/proc/self/attr",
						  .jobs = 1 };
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

	TRY(pipeline_open(&options, &session));
	header_describe(session->header, true, &header);
	TRY(script_new(session, &text, sink, &script));
	return pipeline_run(session, &script, 1);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	scoped(close_fd) int input = memfd_create("recording", 0);
	scoped(close_fd) int nowhere = open("/dev/null", O_WRONLY);

	if (sink_write(&(struct sink){ input, "the input" }, data, size))
		abort();
	error_free(print_all(input, &(struct sink){ nowhere, "nowhere" }));
	return 0;
}
