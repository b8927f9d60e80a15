/* Where `stat` prints, and the thread that prints while the first one counts. */
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/stat.h"
#include "cli/terminal.h"
#include "format/output.h"
#include "pipeline/pipeline.h"

/* What was in the file stays until counting has started. */
static struct error *open_in_place(struct stat_log *log, struct stat_request *request, mode_t mode)
{
	int flags = O_WRONLY | O_CREAT | O_CLOEXEC | (request->appends ? O_APPEND : 0);
	struct stat status;

	log->sink = (struct sink){ open(request->output, flags, mode), request->output };
	log->owns_fd = log->sink.fd >= 0;
	if (!log->owns_fd || fstat(log->sink.fd, &status))
		return error_errno("cannot write %s", request->output);
	if (!request->appends && S_ISREG(status.st_mode))
		request->counting.old_log = &log->sink;
	return NULL;
}

struct error *stat_log_open(struct stat_log *log, struct stat_request *request,
			    const struct header *input)
{
	const char *path = request->is_recording ? NULL : request->output;
	mode_t mode = input ? input->output_mode : DEFFILEMODE;
	bool grows_as_one_watches = request->counting.interval_ms || !request->counting.runs;

	log->sink = *terminal_errors();
	if (request->log_fd != STDERR_FILENO) {
		log->sink = (struct sink){ (int)request->log_fd, "the descriptor of --log-fd" };
		return fcntl(log->sink.fd, F_GETFD) < 0 ? error_errno("--log-fd") : NULL;
	}
	if (!path || !strcmp(path, "-"))
		return NULL;
	request->view.shows_start = true;
	if (input)
		TRY(output_check(input, path));
	if (grows_as_one_watches || request->appends)
		return open_in_place(log, request, mode);
	TRY(atomic_file_create(&log->file, path, mode));
	log->sink = log->file.sink;
	return NULL;
}

struct error *stat_log_commit(struct stat_log *log)
{
	return log->file.path ? atomic_file_commit(&log->file) : NULL;
}

void stat_log_close(struct stat_log *log)
{
	if (log->owns_fd)
		close(log->sink.fd);
	atomic_file_close(&log->file);
}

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
				     struct counting_summary *summary)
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

	struct error *error = count_live(counting, signals, summary);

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
	struct counting_summary summary = { 0 };

	TRY(run_signals_open(&signals));
	TRY(request->quiet || counting->pipe ? count_live(counting, &signals, &summary)
					     : count_and_print(request, &signals, &summary));
	if (summary.signal && summary.signal != SIGINT && summary.signal != SIGPIPE)
		report_warning(terminal_reporter(), "%s: %s", counting->workload[0],
			       strsignal(summary.signal));
	*workload_status = summary.status;
	return NULL;
}
