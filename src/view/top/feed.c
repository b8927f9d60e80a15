#include "view/top/feed.h"

#include <errno.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <unistd.h>

#include "analysis/profile/fading.h"
#include "base/files.h"
#include "base/threads.h"
#include "rewrite/record/output.h"
#include "view/top/command_output.h"

#define FIRST_WAIT (250 * NS_PER_MS)

enum {
	PERIODS_KEPT = 12, /* Each refresh reads them all. They have 4/5 of an endless past. */
	DEFAULT_KEEP_SIZE = 64 << 20,
	SMALLEST_SHARED_PASS = 32 << 20, /* Threads cost CPU, and below this nobody waits. */
	SPARE_BINARIES = 128,
};

struct feed {
	struct series_viewer viewer;
	struct pipeline_options pipeline;
	uint64_t period, long_keep_time;
	struct command_output *output; /* or NULL */
	struct notices recorder_notices, notices;
	struct viewed_file present;
	size_t most_binaries; /* before their symbols are let go; 0 after that */
	enum feed_state state;
	int news_fd;

	struct recorder *recorder; /* NULL once it has ended */
	pthread_t thread;
	bool has_thread;
	struct record_summary summary;
	struct error *error;

	pthread_mutex_t lock; /* of the rest */
	struct viewed_file newest;
	bool has_recorder_ended;
};

static void take_file(struct series_viewer *viewer, struct viewed_file file)
{
	struct feed *feed = container_of(viewer, struct feed, viewer);

	pthread_mutex_lock(&feed->lock);
	close_fd(&feed->newest.fd);
	feed->newest = file;
	pthread_mutex_unlock(&feed->lock);
	eventfd_write(feed->news_fd, 1);
}

static void *record(void *self)
{
	struct feed *feed = self;

	feed->error = recorder_run(feed->recorder, &feed->summary);
	pthread_mutex_lock(&feed->lock);
	feed->has_recorder_ended = true;
	pthread_mutex_unlock(&feed->lock);
	eventfd_write(feed->news_fd, 1);
	return NULL;
}

struct error *feed_start(struct feed_options *options, struct feed **result)
{
	struct feed *feed = *result = xmalloc(sizeof(*feed));
	struct series_options *series = &options->record.series;
	uint64_t period = options->period;
	uint64_t keep_time = series->keep_time ?: PERIODS_KEPT * period;

	*feed = (struct feed){
		{ take_file, options->is_for_screen ? MIN(FIRST_WAIT, period) : period,
		  options->zeroes ? period : keep_time },
		options->pipeline,
		period,
		keep_time,
		.present.fd = -1,
		.news_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK),
		.lock = PTHREAD_MUTEX_INITIALIZER,
		.newest.fd = -1,
	};
	notices_init(&feed->recorder_notices, options->reporter);
	feed->recorder_notices.drops_repeats = true;
	if (feed->news_fd < 0)
		return error_errno("cannot listen to the recorder");
	series->viewer = &feed->viewer;
	series->switch_time = period;
	series->keep_size = series->keep_size ?: DEFAULT_KEEP_SIZE;
	options->record.reporter = &feed->recorder_notices.reporter;
	if (options->is_for_screen && options->record.workload[0])
		TRY(command_output_open(&feed->output, &options->record.workload_streams));
	TRY(recorder_open(&options->record, &feed->recorder));
	TRY(command_output_start(feed->output));
	feed->has_thread = thread_start(&feed->thread, record, feed);
	return feed->has_thread ? NULL : error_new("cannot start the recorder's thread");
}

/* The signals that the recorder held back then have their usual effect again. */
static void close_recorder(struct feed *feed)
{
	if (feed->has_thread)
		pthread_join(feed->thread, NULL);
	feed->has_thread = false;
	recorder_close(feed->recorder);
	feed->recorder = NULL;
	feed->state = feed->error || feed->summary.was_interrupted ? FEED_HALTED : FEED_ENDED;
}

struct error *feed_finish(struct feed *feed, int *workload_status)
{
	if (feed->has_thread)
		kill(getpid(),
		     SIGTERM); /* Every thread holds it back, and the recorder reads it. */
	close_recorder(feed);
	command_output_finish(feed->output, feed->recorder_notices.next);
	*workload_status = feed->summary.status;

	struct error *error = feed->error;

	close_fd(&feed->present.fd);
	close_fd(&feed->newest.fd);
	close_fd(&feed->news_fd);
	notices_free(&feed->notices);
	notices_free(&feed->recorder_notices);
	free(feed);
	return error;
}

int feed_fd(const struct feed *feed)
{
	return feed->news_fd;
}

enum feed_state feed_listen(struct feed *feed)
{
	eventfd_t count;

	eventfd_read(feed->news_fd, &count);
	pthread_mutex_lock(&feed->lock);

	bool has_ended = feed->has_recorder_ended;

	pthread_mutex_unlock(&feed->lock);
	if (has_ended)
		close_recorder(feed);
	return feed->state;
}

bool feed_advance(struct feed *feed)
{
	pthread_mutex_lock(&feed->lock);

	struct viewed_file newest = feed->newest;

	feed->newest.fd = -1;
	pthread_mutex_unlock(&feed->lock);
	if (newest.fd < 0)
		return false;
	close_fd(&feed->present.fd);
	feed->present = newest;
	return true;
}

bool feed_wait(struct feed *feed)
{
	for (;; poll(&(struct pollfd){ feed->news_fd, POLLIN }, 1, -1)) {
		enum feed_state state = feed_listen(feed);

		if (feed_advance(feed))
			return true;
		if (state != FEED_RUNNING)
			return false;
	}
}

static void renew_notices(struct feed *feed)
{
	notices_free(&feed->notices);
	notices_init(&feed->notices, NULL);
	pthread_mutex_lock(&feed->recorder_notices.lock);
	/* Without a screen, these have been shown. */
	vec_each(warning, &feed->recorder_notices.warnings)
		if (feed->recorder_notices.is_holding)
			report_warning(&feed->notices.reporter, "%s", *warning);
	pthread_mutex_unlock(&feed->recorder_notices.lock);
}

/* As programs come and go, a fresh start sheds the symbols of those that have gone. */
static bool may_share_binaries(struct feed *feed, struct session *earlier)
{
	size_t count = binaries_count(earlier->binaries);

	feed->most_binaries = feed->most_binaries ?: 2 * count + SPARE_BINARIES;
	if (count > feed->most_binaries)
		feed->most_binaries = 0;
	return feed->most_binaries;
}

static size_t present_size(const struct feed *feed)
{
	struct stat status;

	return fstat(feed->present.fd, &status) ? 0 : (size_t)status.st_size;
}

struct error *feed_open(struct feed *feed, struct session *earlier, struct report_options *report,
			struct session **session)
{
	struct pipeline_options options = feed->pipeline;

	renew_notices(feed);
	options.input = (struct recording_options){ .fd = feed->present.fd,
						    .name = "the live recording",
						    .force = options.input.force,
						    .reporter = &feed->notices.reporter };
	options.symbols.server_use = SERVERS_NEVER; /* A download would hold the screen up. */
	options.earlier = earlier && may_share_binaries(feed, earlier) ? earlier : NULL;
	options.jobs = present_size(feed) < SMALLEST_SHARED_PASS;
	report->fading = (struct fading){ feed->present.end, feed->period };
	if (feed->present.end - feed->present.start <= feed->period)
		report->fading.step = 0;
	return pipeline_open(&options, session);
}

const struct notices *feed_notices(const struct feed *feed)
{
	return &feed->notices;
}

void feed_hold_warnings(struct feed *feed, bool is_holding)
{
	pthread_mutex_lock(&feed->recorder_notices.lock);
	notices_hold(&feed->recorder_notices, is_holding);
	pthread_mutex_unlock(&feed->recorder_notices.lock);
}

void feed_describe(const struct feed *feed, const struct session *session,
		   const struct report_options *report, struct outbuf *out)
{
	const struct weight *weight = NULL;
	const char *argument;

	error_free(weight_find(report->weight, session->header, &weight, &argument));
	out_printf(out, "last %.1f s",
		   (double)(feed->present.end - feed->present.start) / NS_PER_SECOND);
	if (weight && fading_applies(report->fading, weight, session))
		out_text(out, ", fading");
	if (session->quality.lost)
		out_printf(out, ", %" PRIu64 " lost", session->quality.lost);
}

bool feed_toggle_zeroing(struct feed *feed)
{
	bool zeroes = feed->viewer.keep_time != feed->period;

	feed->viewer.keep_time = zeroes ? feed->period : feed->long_keep_time;
	return zeroes;
}

struct error *feed_save(const struct feed *feed, const char *path)
{
	scoped(atomic_file_close) struct atomic_file file = { 0 };
	size_t size = present_size(feed);
	struct stat status;

	if (!lstat(path, &status))
		return error_new("%s exists already", path);
	TRY(atomic_file_create(&file, path, RECORDING_MODE));

	void *contents = mmap(NULL, size, PROT_READ, MAP_SHARED, feed->present.fd, 0);

	if (contents == MAP_FAILED)
		return error_errno("cannot read the live recording");

	struct error *error = sink_write(&file.sink, contents, size);

	munmap(contents, size);
	return error ?: atomic_file_link(&file, path);
}

void feed_command_output(struct feed *feed, struct outbuf *out)
{
	command_output_copy(feed->output, out);
}
