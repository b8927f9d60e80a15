#include "rewrite/record/series_writer.h"

#define DEFAULT_KEEP_SIZE (UINT64_C(512) << 20)
/* Each of a flight recorder's files repeats the recent past, so triggers that crowd share one. */
#define TRIGGER_REST NS_PER_SECOND
/* Slow calls hold the window back, so theirs can wait until it repeats little. */
#define LONGEST_SLOW_CALL_REST (10 * NS_PER_SECOND)
/* This share of the time that is kept goes before a slow call, where its cause may have begun. */
#define LEAD_SHARE 4
#define SEARCH_PERIOD (5 * NS_PER_SECOND)

static uint64_t size_to_keep(const struct series_options *options,
			     const struct recorded_events *events)
{
	uint64_t size = 0;

	if (options->keep_size || options->keep_time)
		return options->keep_size ?: DEFAULT_KEEP_SIZE;
	if (options->overwrite)
		vec_each(ring, &events->sample_rings)
			size += ring->size;
	return size;
}

static void plan_next_file(struct series_writer *writer, uint64_t start)
{
	uint64_t period = writer->options->switch_time;

	writer->end = writer->asked_at = period ? start + period : UINT64_MAX;
	writer->size_since_asked = 0;
}

static struct error *write_window(struct series_writer *writer, uint64_t end)
{
	const struct record_window *window = &writer->window;

	TRY(series_file_begin(&writer->files, window, writer->news.watched_since));
	for (const struct window_piece *piece = window->oldest; piece; piece = piece->next)
		TRY(series_file_write(&writer->files, window, piece, end));
	return writer_flush(writer->files.output.writer);
}

static struct error *begin_running_file(struct series_writer *writer)
{
	return write_window(writer, writer->end) ?: record_output_publish(&writer->files.output);
}

struct error *series_writer_start(struct series_writer *writer, const struct record_times *times,
				  uint64_t now)
{
	const struct recorded_events *events = writer->files.events;

	record_window_init(&writer->window, times, events);
	writer->keep_size = size_to_keep(writer->options, events);
	writer->news = (struct series_news){ now, .watched_since = UINT64_MAX };
	plan_next_file(writer, now);
	if (writer->options->viewer)
		writer->end = writer->asked_at = now + writer->options->viewer->first_wait;
	if (writer->options->slower_than)
		TRY(slow_calls_open(writer->files.description, writer->options->slower_than,
				    &writer->slow_calls));
	return writer->keep_size ? NULL : begin_running_file(writer);
}

/* A running file cannot end before a record that it has been given. */
static void end_by(struct series_writer *writer, uint64_t time)
{
	if (!writer->keep_size)
		time = MAX(time, writer->window.last_time + 1);
	writer->end = MIN(writer->end, time);
}

struct error *series_writer_add(struct series_writer *writer, struct window_piece *piece)
{
	struct series_files *files = &writer->files;
	uint64_t most = writer->options->switch_size;

	record_window_add(&writer->window, piece);
	if (writer->slow_calls)
		slow_calls_add(writer->slow_calls, window_piece_records(piece));
	if (writer->keep_size) {
		if (writer->asked_at <= writer->news.now)
			writer->size_since_asked += piece->size;
		return NULL;
	}
	TRY(series_file_write(files, &writer->window, piece, writer->end));
	if (most && files->samples && writer_totals(files->output.writer).size >= most)
		end_by(writer, 0);
	return NULL;
}

static uint64_t watched_until(const struct series_writer *writer, uint64_t end)
{
	return writer->news.watched_since < end ? end : 0;
}

static void forget_the_past(struct series_writer *writer, uint64_t latest)
{
	const struct series_options *options = writer->options;
	struct record_window *window = &writer->window;
	uint64_t time = options->viewer ? options->viewer->keep_time : options->keep_time;

	uint64_t needed =
		writer->slow_calls ? slow_calls_needed_since(writer->slow_calls) : UINT64_MAX;

	latest = MIN(latest, writer->asked_at);
	record_window_advance(window, MIN(time ? latest - MIN(time, latest) : 0,
					  needed - MIN(time / LEAD_SHARE, needed)));
	if (time && !options->keep_size && window->size > writer->keep_size &&
	    !writer->has_warned_of_size) {
		report_warning(writer->files.options->reporter,
			       "less time is kept than --keep-last asks for, as it takes over "
			       "%" PRIu64 "M; add a size, as in --keep-last 2G",
			       writer->keep_size >> 20);
		writer->has_warned_of_size = true;
	}
	record_window_shrink(window, writer->keep_size, MIN(latest, needed));
	/* A call that is not yet slow cannot be let hold memory without end. */
	record_window_shrink(window, 2 * writer->keep_size, latest);
}

/* The newest records matter most, so where there is too little room the oldest are left out. */
static struct error *write_the_past(struct series_writer *writer, uint64_t end, bool is_stamped)
{
	struct series_files *files = &writer->files;
	struct record_window *window = &writer->window;

	forget_the_past(writer, end);
	TRY(write_window(writer, end));
	if (files->is_full)
		report_warning(files->options->reporter, "the oldest records are left out: %s",
			       record_output_limit_cause(&files->output));
	while (files->is_full) {
		uint64_t start = window->start;
		struct writer_totals totals = writer_totals(files->output.writer);

		record_window_shrink(
			window, MIN(totals.before_compression ?: totals.size, window->size) * 7 / 8,
			end);
		if (window->start == start)
			return record_output_no_room(&files->output);
		TRY(write_window(writer, end));
	}
	if (!writer->options->viewer)
		return series_file_finish(files, watched_until(writer, end), is_stamped);
	return series_file_show(files, MIN(MAX(window->start, writer->news.watched_since), end),
				end);
}

static void tell_file(struct series_writer *writer)
{
	if (writer->options->tell_file)
		writer->options->tell_file(series_last_path(&writer->files),
					   writer->news.wakeups - writer->wakeups_told);
	writer->wakeups_told = writer->news.wakeups;
}

static void take_slow_calls(struct series_writer *writer, uint64_t end, bool is_written)
{
	if (!writer->slow_calls)
		return;

	struct slow_call_tally tally =
		slow_calls_take(writer->slow_calls, writer->window.start, end);

	if (tally.count && is_written && writer->options->tell_slow_calls)
		writer->options->tell_slow_calls(series_last_path(&writer->files), &tally);
}

/* A flight recorder that cannot write now may be able to later, and so it goes on. */
static void write_snapshot(struct series_writer *writer)
{
	const struct series_options *options = writer->options;
	struct error *error = write_the_past(writer, writer->end, true);

	if (error)
		report_warning(writer->files.options->reporter, "%s; the recorder goes on",
			       error->message);
	else
		tell_file(writer);
	take_slow_calls(writer, writer->end, !error);
	if (!error && (options->viewer ? !options->viewer->keep_time
				       : !options->keep_time && !options->keep_size))
		record_window_advance(&writer->window, writer->end);
	record_output_close(&writer->files.output); /* which frees the room of a failed one */
	error_free(error);
}

static struct error *switch_files(struct series_writer *writer)
{
	uint64_t end = writer->last_end = writer->end;

	if (writer->keep_size) {
		write_snapshot(writer);
		plan_next_file(writer, end);
		/* A viewer has no use for those that a stopped recorder missed. */
		if (writer->options->viewer && writer->end < writer->news.settled)
			writer->end = writer->asked_at = writer->news.now;
		return NULL;
	}
	TRY(series_file_finish(&writer->files, watched_until(writer, end), true));
	tell_file(writer);
	record_window_advance(&writer->window, end);
	plan_next_file(writer, end);
	return begin_running_file(writer);
}

static void note_request(struct series_news *request, const struct series_news *news)
{
	request->is_by_trigger =
		news->is_by_trigger && (!request->asked_at || request->is_by_trigger);
	request->asked_at = request->asked_at ?: news->asked_at;
	request->now = news->now;
}

/* One that comes after the end of the next file waits for the file after that. */
static void take_request(struct series_writer *writer)
{
	struct series_news *request = &writer->request;
	bool must_rest = request->is_by_trigger && writer->keep_size && writer->last_end;

	if (!request->asked_at || writer->end < request->now)
		return;
	writer->asked_at = MIN(writer->asked_at, request->asked_at);
	end_by(writer, MAX(request->now, must_rest ? writer->last_end + TRIGGER_REST : 0));
	request->asked_at = 0;
}

/* Whether the size that is kept has pushed the window's start up to a call that is needed. */
static bool is_short_of_room(const struct series_writer *writer)
{
	return writer->window.size > writer->keep_size &&
	       writer->window.start >= slow_calls_needed_since(writer->slow_calls);
}

static void plan_for_slow_calls(struct series_writer *writer)
{
	uint64_t time = writer->options->keep_time;
	uint64_t rest = MIN(MAX(time, TRIGGER_REST), LONGEST_SLOW_CALL_REST);
	bool must_rest = writer->last_end && !is_short_of_room(writer);

	if (slow_calls_want_file(writer->slow_calls))
		end_by(writer, MAX(writer->news.now, must_rest ? writer->last_end + rest : 0));
}

static void watch_calls(struct series_writer *writer)
{
	uint64_t patience = writer->options->keep_time ?: UINT64_MAX / 2;

	slow_calls_settle(writer->slow_calls, writer->news.settled,
			  is_short_of_room(writer) ? 0 : patience);
	plan_for_slow_calls(writer);
}

struct error *series_writer_hear(struct series_writer *writer, const struct series_news *news)
{
	writer->news = *news;
	if (writer->keep_size && writer->size_since_asked > writer->keep_size / 2)
		end_by(writer, news->now);
	if (news->asked_at)
		note_request(&writer->request, news);
	take_request(writer);
	if (writer->slow_calls)
		watch_calls(writer);
	while (writer->end <= news->settled && !series_writer_is_full(writer)) {
		TRY(switch_files(writer));
		take_request(writer);
	}
	if (news->now >= writer->next_search) {
		carried_state_find_gone(writer->window.state);
		writer->next_search = news->now + SEARCH_PERIOD;
	}
	if (writer->keep_size) {
		forget_the_past(writer, news->settled);
		return NULL;
	}
	record_window_advance(&writer->window, MIN(news->settled, writer->end));
	return writer_flush(writer->files.output.writer);
}

static struct error *write_last_slow_calls(struct series_writer *writer, uint64_t end)
{
	/* Anything else that has asked for a file has set `asked_at`. */
	if (slow_calls_want_file(writer->slow_calls) || writer->request.asked_at ||
	    writer->asked_at <= end) {
		TRY(write_the_past(writer, end, true));
		tell_file(writer);
		take_slow_calls(writer, UINT64_MAX, true);
	}

	struct slow_call_tally returned = slow_calls_returned(writer->slow_calls);

	if (writer->options->tell_all_calls)
		writer->options->tell_all_calls(&returned, slow_calls_count(writer->slow_calls));
	return NULL;
}

struct error *series_writer_finish(struct series_writer *writer)
{
	uint64_t end = MAX(writer->news.now, writer->window.last_time + 1);
	bool is_stamped = writer->options->stamps_last_file;

	if (writer->slow_calls)
		slow_calls_finish(writer->slow_calls, end);
	while (writer->end < end && !writer->options->viewer && !series_writer_is_full(writer))
		TRY(switch_files(writer));
	if (writer->slow_calls)
		return write_last_slow_calls(writer, end);
	if (writer->options->viewer)
		writer->asked_at = end;
	if (writer->keep_size)
		return write_the_past(writer, end, is_stamped);
	return series_file_finish(&writer->files, watched_until(writer, end), is_stamped);
}
