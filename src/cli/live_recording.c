/* Runs the recorder on a thread, for the commands that analyse what is happening now. */
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <unistd.h>

#include "cli/live.h"
#include "cli/terminal.h"

struct live_recording {
	struct recorder *recorder;
	struct sink pipe;
	int read_end;
	pthread_t thread;
	struct record_summary summary;
	struct error *error;
};

static void *run(void *self)
{
	struct live_recording *live = self;

	live->error = recorder_run(live->recorder, &live->summary);
	close(live->pipe.fd);
	return NULL;
}

static struct error *start_thread(struct live_recording *live)
{
	errno = pthread_create(&live->thread, NULL, run, live);
	return errno ? error_errno("cannot start the recorder's thread") : NULL;
}

struct error *live_recording_start(struct record_options *options, struct live_recording **result,
				   int *fd)
{
	int ends[2];

	*result = NULL;
	if (pipe2(ends, O_CLOEXEC))
		return error_errno("cannot make a pipe for the recorder");

	struct live_recording *live = xmalloc(sizeof(*live));

	*live = (struct live_recording){ .pipe = { ends[1], "the live recording" },
					 .read_end = ends[0] };
	options->path = NULL;
	options->pipe = &live->pipe;
	options->low_latency = true;
	options->reporter = terminal_reporter();

	struct error *error = recorder_open(options, &live->recorder) ?: start_thread(live);

	if (error) {
		recorder_close(live->recorder);
		close(ends[0]);
		close(ends[1]);
		free(live);
		return error;
	}
	*result = live;
	*fd = ends[0];
	return NULL;
}

struct error *live_recording_finish(struct live_recording *live, int *workload_status)
{
	if (!live)
		return NULL;
	close(live->read_end);
	pthread_join(live->thread, NULL);
	recorder_close(live->recorder);
	*workload_status = live->summary.status;

	struct error *error = live->error;

	free(live);
	if (error && error->code == EPIPE) { /* The reader had stopped, for a reason of its own. */
		error_free(error);
		return NULL;
	}
	return error;
}
