#include "view/top/feed.h"

#include <errno.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <unistd.h>

#include "analysis/profile/fading.h"
#include "analysis/profile/history.h"
#include "base/files.h"
#include "base/threads.h"
#include "rewrite/record/output.h"
#include "view/top/command_output.h"
#include "view/top/held_files.h"

#define FIRST_WAIT (250 * NS_PER_MS)

enum {
	PERIODS_KEPT = 12, /* They have 4/5 of an endless past. */
	MOST_PARTS = 64,   /* Each takes a descriptor. */
	DEFAULT_KEEP_SIZE = 64 << 20,
	SMALLEST_SHARED_PASS = 32 << 20, /* Threads cost CPU, and below this nobody waits. */
	SPARE_BINARIES = 128,
};

struct feed {
	struct series_viewer viewer;
	struct pipeline_options pipeline;
	uint64_t period, long_keep_time, keep_size;
	bool takes_parts;
	_Atomic uint64_t keep_time;
	struct command_output *output; /* or NULL */
	struct notices recorder_notices, notices;
	held_files present;
	int joined_fd;		      /* what the latest session read, if that was several; or -1 */
	struct fold_history *history; /* of the sessions that led up to that one; or NULL */
	uint64_t read_until;
	size_t most_binaries; /* before their symbols are let go; 0 after that */
	enum feed_state state;
	int news_fd;

	struct recorder *recorder; /* NULL once it has ended */
	pthread_t thread;
	bool has_thread;
	struct record_summary summary;
	struct error *error;

	pthread_mutex_t lock; /* of the rest */
	held_files newer;
	bool has_recorder_ended;
};

static void hold(const struct feed *feed, held_files *files, struct viewed_file file)
{
	held_files_add(files, file, feed->takes_parts ? feed->keep_time : 0, feed->keep_size);
}

static void keep_for(struct feed *feed, uint64_t time)
{
	feed->keep_time = time;
	feed->viewer.keep_time = feed->takes_parts ? 0 : time;
}

/* Parts are dropped whole. A wait has to be read from its start, so they gain nothing for it. */
static bool suits_parts(const struct feed_options *options, uint64_t keep_time)
{
	return options->weighs_samples && !options->zeroes && !options->record.series.keep_size &&
	       keep_time % options->period == 0 && keep_time / options->period <= MOST_PARTS;
}

static void take_file(struct series_viewer *viewer, struct viewed_file file)
{
	struct feed *feed = container_of(viewer, struct feed, viewer);

	pthread_mutex_lock(&feed->lock);
	hold(feed, &feed->newer, file);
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
		{ take_file, options->is_for_screen ? MIN(FIRST_WAIT, period) : period },
		options->pipeline,
		period,
		keep_time,
		series->keep_size ?: DEFAULT_KEEP_SIZE,
		suits_parts(options, keep_time),
		.joined_fd = -1,
		.news_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK),
		.lock = PTHREAD_MUTEX_INITIALIZER,
	};
	keep_for(feed, options->zeroes ? period : keep_time);
	notices_init(&feed->recorder_notices, options->reporter);
	feed->recorder_notices.drops_repeats = true;
	if (feed->news_fd < 0)
		return error_errno("cannot listen to the recorder");
	series->viewer = &feed->viewer;
	series->switch_time = period;
	series->keep_size = feed->keep_size;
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

	held_files_close(&feed->present);
	held_files_close(&feed->newer);
	close_fd(&feed->joined_fd);
	history_release(feed->history);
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

	held_files newer = feed->newer;
	bool has_any = newer.count;

	feed->newer = (held_files){ 0 };
	pthread_mutex_unlock(&feed->lock);
	vec_each(file, &newer)
		hold(feed, &feed->present, *file);
	vec_free(&newer);
	return has_any;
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

static uint64_t present_length(const struct feed *feed)
{
	return vec_last(&feed->present).end - feed->present.items->start;
}

/* The first of the present files that the history lacks; or 0, if all must be read afresh. */
static size_t first_unread(const struct feed *feed, const struct session *earlier)
{
	const held_files *files = &feed->present;
	size_t first = 0;

	if (!earlier || !feed->history || !history_can_go_on(feed->history) ||
	    !pipeline_can_continue(earlier))
		return 0;
	vec_each(file, files) {
		if ((vec_last(files).end - file->end) % feed->period)
			return 0;
		first += file->end <= feed->read_until;
	}
	return first % files->count; /* With nothing new, it is the weight that has changed. */
}

/* Gives the files from `first` on as one, which stays open until the next call. */
static struct error *join(struct feed *feed, size_t first, struct viewed_file *file)
{
	close_fd(&feed->joined_fd);
	feed->joined_fd = -1;
	*file = vec_last(&feed->present);
	if (first == feed->present.count - 1)
		return NULL;
	file->start = feed->present.items[first].start;
	file->fd = feed->joined_fd = memfd_create("recording", MFD_CLOEXEC);
	if (file->fd < 0)
		return error_errno("cannot keep a recording in memory");
	TRY(held_files_join(&feed->present, first,
			    &(struct sink){ file->fd, "the recording in memory" }));
	return lseek(file->fd, 0, SEEK_SET) ? error_errno("cannot read the live recording") : NULL;
}

struct error *feed_open(struct feed *feed, struct session *earlier, struct report_options *report,
			struct session **session)
{
	struct pipeline_options options = feed->pipeline;
	struct viewed_file file;

	*session = NULL;
	options.earlier = earlier && may_share_binaries(feed, earlier) ? earlier : NULL;

	size_t first = first_unread(feed, options.earlier);

	TRY(join(feed, first, &file));
	renew_notices(feed);
	options.input = (struct recording_options){ .fd = file.fd,
						    .name = "the live recording",
						    .force = options.input.force,
						    .reporter = &feed->notices.reporter };
	options.symbols.server_use = SERVERS_NEVER; /* A download would hold the screen up. */
	options.jobs = held_file_size(&file) < SMALLEST_SHARED_PASS;
	options.continues = first;
	options.may_be_continued = feed->takes_parts;
	if (feed->takes_parts && !options.continues) {
		history_release(feed->history);
		feed->history = history_new();
	}
	if (feed->history)
		history_advance(feed->history, feed->present.items->start, file.start);
	feed->read_until = file.end;
	report->fading = (struct fading){ file.end, feed->period, feed->history };
	if (present_length(feed) <= feed->period)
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
	out_printf(out, "last %.1f s", (double)present_length(feed) / NS_PER_SECOND);
	if (weight && fading_applies(report->fading, weight, session))
		out_text(out, ", fading");
	if (session->quality.lost)
		out_printf(out, ", %" PRIu64 " lost", session->quality.lost);
}

bool feed_toggle_zeroing(struct feed *feed)
{
	bool zeroes = feed->keep_time != feed->period;

	keep_for(feed, zeroes ? feed->period : feed->long_keep_time);
	return zeroes;
}

struct error *feed_save(const struct feed *feed, const char *path)
{
	scoped(atomic_file_close) struct atomic_file file = { 0 };
	struct stat status;

	if (!lstat(path, &status))
		return error_new("%s exists already", path);
	TRY(atomic_file_create(&file, path, RECORDING_MODE));
	return held_files_join(&feed->present, 0, &file.sink) ?: atomic_file_link(&file, path);
}

void feed_command_output(struct feed *feed, struct outbuf *out)
{
	command_output_copy(feed->output, out);
}
