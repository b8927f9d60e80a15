#include "rewrite/record/series.h"

#include <signal.h>
#include <stdatomic.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "base/threads.h"
#include "capture/side_records.h"
#include "format/series_records.h"
#include "rewrite/record/series_writer.h"
#include "rewrite/record/triggers.h"

enum {
	PIECE_SIZE = 64 << 10,
	/* Beyond this the recorder waits, and the kernel counts what is lost. */
	LARGEST_BACKLOG = 128 << 20,
};

/* Records, or else news. */
struct series_message {
	struct window_piece *piece;
	struct series_news news;
};

typedef VEC(struct series_message) series_message_list;

struct series {
	const struct recorded_events *events;
	struct record_times times;
	struct triggers triggers;
	int signal_fd;
	struct outbuf gathered;
	struct series_news news;
	uint64_t awaited;    /* when the latest snapshot was asked for */
	uint64_t stopped_at; /* or 0 */
	uint64_t told_end;   /* the latest end of a file at which sleeping threads were told of */
	uint64_t round_ends[2]; /* the latest first */

	pthread_t thread;
	bool has_thread;
	struct series_writer writer; /* the thread's, while there is one */
	struct error *error;	     /* likewise */
	atomic_bool has_failed, is_full;
	_Atomic uint64_t written_until, next_end;

	pthread_mutex_t lock; /* of the rest */
	pthread_cond_t changed;
	series_message_list queue;
	size_t backlog;
	bool is_finishing;
};

static void post(struct series *series, struct series_message message)
{
	pthread_mutex_lock(&series->lock);
	while (series->has_thread && series->backlog > LARGEST_BACKLOG)
		pthread_cond_wait(&series->changed, &series->lock);
	series->backlog += sizeof(message) + (message.piece ? message.piece->size : 0);
	vec_push(&series->queue, message);
	if (!message.piece || series->backlog > LARGEST_BACKLOG / 16)
		pthread_cond_broadcast(&series->changed);
	pthread_mutex_unlock(&series->lock);
}

static void post_gathered(struct series *series, bool ends_round)
{
	size_t size = series->gathered.size;

	if (!size && !ends_round)
		return;

	struct window_piece *piece = xmalloc(sizeof(*piece));

	*piece = (struct window_piece){ .data = size ? xmemdup(series->gathered.data, size) : NULL,
					.size = size,
					.ends_round = ends_round };
	series->gathered.size = 0;
	post(series, (struct series_message){ piece });
}

static void take_records(void *self, struct bytes records)
{
	struct series *series = self;

	records_each(header, records) {
		if (header->type == PERF_RECORD_READ && header->misc == MISC_SETTLED_MARK)
			series->news.settled =
				container_of(header, const struct state_head, header)->key;
		else if (header->type < RECORD_FIRST_USER_TYPE)
			out_bytes(&series->gathered, header, header->size);
		if (header->type == RECORD_FINISHED_ROUND || series->gathered.size >= PIECE_SIZE)
			post_gathered(series, header->type == RECORD_FINISHED_ROUND);
	}
}

static void deliver(struct series *series, const struct series_message *message)
{
	size_t size = sizeof(*message) + (message->piece ? message->piece->size : 0);

	if (!series->error)
		series->error = message->piece
					? series_writer_add(&series->writer, message->piece)
					: series_writer_hear(&series->writer, &message->news);
	else if (message->piece)
		window_piece_free(message->piece);
	series->written_until = series->writer.last_end;
	series->next_end = series->writer.end;
	series->has_failed = series->error;
	series->is_full = series_writer_is_full(&series->writer);
	pthread_mutex_lock(&series->lock);
	series->backlog -= size;
	pthread_cond_broadcast(&series->changed);
	pthread_mutex_unlock(&series->lock);
}

/* Waits for some; false once there will be no more. */
static bool deliver_queued(struct series *series)
{
	pthread_mutex_lock(&series->lock);
	while (!series->queue.count && !series->is_finishing)
		pthread_cond_wait(&series->changed, &series->lock);

	series_message_list messages = series->queue;
	bool has_any = messages.count;

	series->queue = (series_message_list){ 0 };
	pthread_mutex_unlock(&series->lock);
	vec_each(message, &messages)
		deliver(series, message);
	vec_free(&messages);
	return has_any;
}

static void *write_files(void *self)
{
	while (deliver_queued(self))
		continue;
	return NULL;
}

struct error *series_open(const struct record_options *options,
			  const struct recorded_events *events, struct record_output *output,
			  struct series **result)
{
	struct series *series = *result = xmalloc(sizeof(*series));
	sigset_t signals;

	record_output_divert(output, take_records, series);
	sigemptyset(&signals);
	sigaddset(&signals, SIGUSR2);
	pthread_sigmask(SIG_BLOCK, &signals, NULL);
	*series = (struct series){
		events,
		.triggers.events = &options->series.triggers,
		.signal_fd = signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK),
		.news.watched_since = UINT64_MAX,
		.next_end = UINT64_MAX,
		.writer = { &options->series, .files = { options, events, output->writer } },
		.lock = PTHREAD_MUTEX_INITIALIZER,
		.changed = PTHREAD_COND_INITIALIZER,
	};
	if (series->signal_fd < 0)
		return error_errno("cannot watch for signals");
	return series_files_open(&series->writer.files);
}

static void join_thread(struct series *series)
{
	if (!series->has_thread)
		return;
	pthread_mutex_lock(&series->lock);
	series->is_finishing = true;
	pthread_cond_broadcast(&series->changed);
	pthread_mutex_unlock(&series->lock);
	pthread_join(series->thread, NULL);
	series->has_thread = false;
}

void series_close(struct series *series)
{
	if (!series)
		return;
	join_thread(series);
	signal(SIGUSR2, SIG_IGN); /* One that comes too late is no reason to die. */
	if (series->signal_fd >= 0)
		close(series->signal_fd);
	vec_each(message, &series->queue)
		if (message->piece)
			window_piece_free(message->piece);
	vec_free(&series->queue);
	record_window_free(&series->writer.window);
	slow_calls_free(series->writer.slow_calls);
	series_files_close(&series->writer.files);
	rings_unmap(&series->triggers.rings);
	record_times_free(&series->times);
	outbuf_free(&series->gathered);
	error_free(series->error);
	free(series);
}

struct error *series_map_triggers(struct series *series)
{
	return series ? triggers_map(&series->triggers, &series->events->target) : NULL;
}

void series_start_watching(struct series *series)
{
	if (!series || series->news.watched_since != UINT64_MAX)
		return;
	series->news.watched_since = recorded_time_now(series->events);
	triggers_enable(&series->triggers, &series->events->target);
}

void series_stop_watching(struct series *series)
{
	if (series)
		series->stopped_at = recorded_time_now(series->events);
}

struct error *series_start(struct series *series)
{
	if (!series)
		return NULL;
	record_times_init(&series->times, series->events);
	TRY(series_writer_start(&series->writer, &series->times,
				recorded_time_now(series->events)));
	series->has_thread = thread_start(&series->thread, write_files, series);
	return series->has_thread ? NULL : error_new("cannot start a thread to write the files");
}

int series_fd(const struct series *series)
{
	return series ? series->signal_fd : -1;
}

/*
 * Asks for a file that holds what happened at `time`, on the records' clock, and what has happened
 * since. On the recorder's thread. Every trigger comes through here.
 */
static void series_trigger(struct series *series, uint64_t time)
{
	if (!series)
		return;
	series->news.is_by_trigger |= !series->news.asked_at;
	series->news.asked_at = MIN(series->news.asked_at ?: UINT64_MAX, time);
}

void series_snapshot(struct series *series)
{
	if (!series)
		return;
	series_trigger(series, recorded_time_now(series->events));
	series->news.is_by_trigger = false;
}

void series_take_signal(struct series *series)
{
	struct signalfd_siginfo info;

	if (read(series->signal_fd, &info, sizeof(info)) == sizeof(info))
		series_snapshot(series);
}

static void post_news(struct series *series)
{
	struct series_news *news = &series->news;
	uint64_t fired_at = triggers_take(&series->triggers);

	if (fired_at)
		series_trigger(series, fired_at);
	news->now = series->stopped_at ?: recorded_time_now(series->events);
	if (news->asked_at && !news->is_by_trigger)
		series->awaited = news->now;
	post_gathered(series, false);
	post(series, (struct series_message){ .news = *news });
	news->asked_at = 0;
	news->is_by_trigger = false;
}

/*
 * The round that has just ended took all that was in the rings when the one before it ended; one
 * more allows for a record that the kernel was still writing. The mark queues behind the records.
 */
static struct error *mark_settled(struct series *series, struct drain *drain)
{
	const struct state_head head = { { PERF_RECORD_READ, MISC_SETTLED_MARK },
					 .key = series->round_ends[1] };

	series->round_ends[1] = series->round_ends[0];
	series->round_ends[0] = recorded_time_now(series->events);
	side_record(&drain->side, &head, sizeof(head), NULL, series->times.sample_type,
		    &(struct trailer){ 0 });
	return drain_side_records(drain, &drain->side) ?: writer_flush(drain->output->writer);
}

/* Without this, a wait that outlasts a file could as well have been for a CPU. */
static struct error *tell_sleepers(struct series *series, struct drain *drain)
{
	uint64_t now = recorded_time_now(series->events);
	bool is_asked = series->news.asked_at && !series->news.is_by_trigger;
	uint64_t end = is_asked ? now : series->next_end;

	if (end <= MAX(series->told_end, series->awaited) || end > now)
		return NULL;
	series->told_end = end;
	schedstat_tell_sleepers(&drain->schedstat, end - 1);
	return drain_side_records(drain, &drain->schedstat.records);
}

struct error *series_end_round(struct series *series, struct drain *drain, uint64_t wakeups)
{
	if (!series)
		return NULL;
	TRY(tell_sleepers(series, drain));
	TRY(mark_settled(series, drain));
	drain->is_full |= series->is_full;
	series->news.wakeups = wakeups;
	post_news(series);
	if (!series->has_failed)
		return NULL;

	struct error *error = error_new("%s", series->error->message);

	error->code = series->error->code;
	return error;
}

bool series_is_waiting(const struct series *series)
{
	return series && (series->news.asked_at || series->awaited > series->written_until);
}

bool series_wants_rounds(const struct series *series)
{
	return series && (series_is_waiting(series) || series->next_end <= series->news.now);
}

const struct record_output *series_last_output(const struct series *series)
{
	return &series->writer.files.output;
}

struct error *series_finish(struct series *series, struct record_summary *summary)
{
	struct series_files *files = &series->writer.files;

	post_news(series);
	join_thread(series);
	summary->is_written = false;
	if (series->error) {
		struct error *error = series->error;

		/* The file is cut back to its whole records, and stays where it is. */
		if (files->output.is_published)
			error_free(writer_finish(files->output.writer));
		series->error = NULL;
		return error;
	}
	TRY(series_writer_finish(&series->writer));
	if (series->writer.slow_calls) /* Each file has been told of. */
		return NULL;
	summary->is_written = true;
	summary->samples = files->samples;
	summary->size = files->totals.size;
	summary->before_compression = files->totals.before_compression;
	summary->after_compression = files->totals.after_compression;
	summary->wakeups -= series->writer.wakeups_told;
	if (series->writer.options->stamps_last_file)
		summary->stamped_path = series_last_path(files);
	return NULL;
}
