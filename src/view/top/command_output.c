#include "view/top/command_output.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "base/files.h"
#include "base/sink.h"
#include "base/threads.h"

enum {
	LEAST_KEPT = 256 << 10, /* and at most twice that */
	READ_SIZE = 64 << 10,	/* all that a pipe holds */
};

struct command_output {
	struct workload_streams streams;
	int ends[2], nothing, stop_fd;
	pthread_t thread;
	bool has_thread;

	pthread_mutex_t lock; /* of the rest */
	struct outbuf kept;
	uint64_t dropped;
};

struct error *command_output_open(struct command_output **result,
				  const struct workload_streams **streams)
{
	struct command_output *output = *result = xmalloc(sizeof(*output));

	*output = (struct command_output){ .ends = { -1, -1 },
					   .nothing = open("/dev/null", O_RDONLY | O_CLOEXEC),
					   .stop_fd = eventfd(0, EFD_CLOEXEC),
					   .lock = PTHREAD_MUTEX_INITIALIZER };
	if (output->nothing < 0 || output->stop_fd < 0 || pipe2(output->ends, O_CLOEXEC))
		return error_errno("cannot make a pipe for the command's output");
	output->streams = (struct workload_streams){
		isatty(STDIN_FILENO) ? output->nothing : STDIN_FILENO,
		output->ends[1],
		isatty(STDERR_FILENO) ? output->ends[1] : STDERR_FILENO,
	};
	*streams = &output->streams;
	return NULL;
}

static void keep(struct command_output *output, const char *text, size_t size)
{
	struct outbuf *kept = &output->kept;

	pthread_mutex_lock(&output->lock);
	out_bytes(kept, text, size);
	if (kept->size > 2 * LEAST_KEPT) {
		output->dropped += kept->size - LEAST_KEPT;
		memmove(kept->data, kept->data + kept->size - LEAST_KEPT, LEAST_KEPT);
		kept->size = LEAST_KEPT;
	}
	pthread_mutex_unlock(&output->lock);
}

/* The command's children may keep the pipe open for ever, so its end is not waited for. */
static void *read_output(void *self)
{
	struct command_output *output = self;
	struct pollfd polled[] = { { output->ends[0], POLLIN }, { output->stop_fd, POLLIN } };
	char text[READ_SIZE];

	while (!polled[1].revents && poll(polled, ARRAY_SIZE(polled), -1) > 0) {
		ssize_t size = polled[0].revents ? read(output->ends[0], text, sizeof(text)) : 0;

		if (size > 0)
			keep(output, text, (size_t)size);
	}
	return NULL;
}

struct error *command_output_start(struct command_output *output)
{
	if (!output)
		return NULL;
	output->has_thread = thread_start(&output->thread, read_output, output);
	return output->has_thread ? NULL
				  : error_new("cannot start a thread for the command's output");
}

void command_output_copy(struct command_output *output, struct outbuf *out)
{
	if (!output)
		return;
	pthread_mutex_lock(&output->lock);
	if (output->kept.size)
		out_bytes(out, output->kept.data, output->kept.size);
	pthread_mutex_unlock(&output->lock);
}

void command_output_finish(struct command_output *output, const struct reporter *reporter)
{
	if (!output)
		return;
	if (output->has_thread) {
		eventfd_write(output->stop_fd, 1);
		pthread_join(output->thread, NULL);
	}
	error_free(sink_flush(&(struct sink){ STDOUT_FILENO, "standard output" }, &output->kept));
	if (output->dropped)
		report_warning(reporter,
			       "the first %" PRIu64 " bytes of the command's output were not kept; "
			       "--stdio shows it all",
			       output->dropped);
	close_fd(&output->ends[0]);
	close_fd(&output->ends[1]);
	close_fd(&output->nothing);
	close_fd(&output->stop_fd);
	outbuf_free(&output->kept);
	free(output);
}
