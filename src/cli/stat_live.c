/* A live `stat`: one thread prints while the first one counts. */
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <unistd.h>

#include "cli/stat.h"
#include "cli/terminal.h"
#include "pipeline/pipeline.h"

struct display {
	const struct stat_options *options;
	struct stat_log *log;
	int read_end;
	struct error *error;
};

static void *print_counts(void *self)
{
	struct display *display = self;
	const struct pipeline_options input = { .input.fd = display->read_end, .jobs = 1 };
	scoped(close_session) struct session *session = NULL;

	display->error = pipeline_open(&input, &session)
				 ?: stat_print(session, display->options, &display->log->sink)
				 ?: stat_log_commit(display->log);
	close(display->read_end);
	return NULL;
}

static struct error *count_and_print(struct stat_request *request, struct run_signals *signals,
				     struct control *control, struct counting_summary *summary)
{
	struct counting_options *counting = &request->counting;
	scoped(stat_log_close) struct stat_log log = { 0 };
	pthread_t thread;
	int ends[2];

	TRY(stat_log_open(&log, request, NULL));
	if (pipe2(ends, O_CLOEXEC))
		return error_errno("cannot make a pipe for the counts");

	struct display display = { &request->view, &log, ends[0] };
	const struct sink pipe = { ends[1], "the live counts" };

	errno = pthread_create(&thread, NULL, print_counts, &display);
	if (errno)
		return error_errno("cannot start a thread to print the counts");
	counting->display = &pipe;

	struct error *error = count_live(counting, signals, control, summary);

	counting->display = counting->old_log = NULL;
	close(pipe.fd);
	pthread_join(thread, NULL);
	/* Whichever side failed first made the other fail. */
	return error && error->code == EPIPE ? error_first(display.error, error)
					     : error_first(error, display.error);
}

struct error *stat_live(struct stat_request *request, int *workload_status)
{
	scoped(run_signals_close) struct run_signals signals = { 0 };
	struct counting_options *counting = &request->counting;
	scoped(control_close) struct control control = { 0 };
	struct counting_summary summary = { 0 };

	counting->reporter = terminal_reporter();
	TRY(control_open(&control, &counting->control, counting->reporter));
	TRY(run_signals_open(&signals));
	TRY(request->quiet || counting->pipe
		    ? count_live(counting, &signals, &control, &summary)
		    : count_and_print(request, &signals, &control, &summary));
	if (summary.signal && summary.signal != SIGINT && summary.signal != SIGPIPE)
		report_warning(terminal_reporter(), "%s: %s", counting->workload[0],
			       strsignal(summary.signal));
	*workload_status = summary.status;
	return NULL;
}
