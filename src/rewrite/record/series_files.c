#include "rewrite/record/series_files.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "capture/host_description.h"
#include "capture/side_records.h"
#include "format/series_records.h"

#define STAMP_STEP (10 * NS_PER_MS)

struct error *series_files_open(struct series_files *files)
{
	const char *path = files->options->path;
	struct stat status;

	if (!files->options->series.viewer &&
	    (!path || (stat(path, &status) == 0 && !S_ISREG(status.st_mode))))
		return error_new("--keep-last, --overwrite, --switch-output and "
				 "--timestamp-filename write ordinary files; name one with -o");
	record_output_close(&files->output);
	return record_output_open(&files->output, files->options);
}

void series_files_close(struct series_files *files)
{
	record_output_close(&files->output);
	vec_each(path, &files->finished)
		free(*path);
	vec_free(&files->finished);
}

/* Stops at the first record that there is no room for. */
static struct error *put(struct series_files *files, const struct record_times *times,
			 struct bytes records, uint64_t end)
{
	struct writer *writer = files->output.writer;
	uint64_t room = files->is_full ? 0 : record_output_room(&files->output);
	struct bytes run = { records.data };

	records_each(header, records) {
		uint64_t time = record_stamp_of(times, header)->time;
		/* The totals of losses are of the whole series, and a file has its own records. */
		bool is_left_out =
			time >= end || (header->type == PERF_RECORD_LOST_SAMPLES && !time);

		if (is_left_out) {
			TRY(writer_write(writer, run.data, run.size));
			run = (struct bytes){ (const uint8_t *)header + header->size };
			continue;
		}
		if (header->size > room && !files->is_full) { /* It may compress to less. */
			TRY(writer_write(writer, run.data, run.size) ?: writer_flush(writer));
			run = (struct bytes){ (const uint8_t *)header };
			room = record_output_room(&files->output);
		}
		if (header->size > room) {
			files->is_full = true;
			break;
		}
		room -= header->size;
		run.size += header->size;
		if (header->type == PERF_RECORD_SAMPLE) {
			files->samples++;
			files->first_time = MIN(files->first_time, time);
			files->last_time = MAX(files->last_time, time);
		}
	}
	return writer_write(writer, run.data, run.size);
}

struct error *series_file_begin(struct series_files *files, const struct record_window *window,
				uint64_t watched_since)
{
	scoped(outbuf_free) struct outbuf state = { 0 };

	TRY(series_files_open(files));

	struct writer *writer = files->output.writer;

	files->samples = files->last_time = 0;
	files->first_time = UINT64_MAX;
	files->is_full = false;
	writer_copy_description(writer, files->description);
	writer_set_sample_times(writer, 0, 0); /* so that its room is counted */
	TRY(writer_begin(writer));
	carried_state_describe(window->state, &state);
	if (window->start > watched_since && watches_whole_threads(files->events))
		carried_state_mark_watched(window->state, window->start, &state);
	TRY(put(files, window->times, outbuf_bytes(&state), UINT64_MAX));
	TRY(writer_record(writer, RECORD_FINISHED_INIT, 0, NULL, 0));
	return files->is_full ? record_output_no_room(&files->output) : NULL;
}

struct error *series_file_write(struct series_files *files, const struct record_window *window,
				const struct window_piece *piece, uint64_t end)
{
	TRY(put(files, window->times, window_piece_records(piece), end));
	if (!piece->ends_round || record_output_room(&files->output) < RECORD_HEADER_SIZE)
		return NULL;
	return writer_record(files->output.writer, RECORD_FINISHED_ROUND, 0, NULL, 0);
}

static struct error *mark_end(struct series_files *files, uint64_t end)
{
	const struct state_head head = { { PERF_RECORD_READ, MISC_END_MARK },
					 .version = SERIES_RECORD_VERSION };
	scoped(outbuf_free) struct outbuf mark = { 0 };

	side_record(&mark, &head, sizeof(head), NULL, recorded_sample_type(files->events),
		    &(struct trailer){ .time = end - 1 });
	if (record_output_room(&files->output) < mark.size)
		return NULL;
	return writer_write(files->output.writer, mark.data, mark.size);
}

/* PATH.YYYYMMDDhhmmssCC in local time, as perf has it; a later moment if that name is taken. */
static char *stamped_name(const char *path)
{
	for (;; usleep(STAMP_STEP / NS_PER_US)) {
		uint64_t now = machine_time(CLOCK_REALTIME);
		time_t seconds = (time_t)(now / NS_PER_SECOND);
		char stamp[sizeof("YYYYMMDDhhmmss")] = "";
		struct stat status;
		struct tm parts;

		strftime(stamp, sizeof(stamp), "%Y%m%d%H%M%S", localtime_r(&seconds, &parts));

		char *name =
			xasprintf("%s.%s%02" PRIu64, path, stamp, now % NS_PER_SECOND / STAMP_STEP);

		if (lstat(name, &status))
			return name;
		free(name);
	}
}

static void add_finished(struct series_files *files, char *path, bool is_stamped)
{
	unsigned most = is_stamped ? files->options->series.most_files : 0;

	vec_push(&files->finished, path);
	if (files->finished.count <= MAX(most, 1))
		return;
	if (most && unlink(files->finished.items[0]) && errno != ENOENT)
		report_warning(files->options->reporter, "cannot remove %s: %s",
			       files->finished.items[0], strerror(errno));
	free(files->finished.items[0]);
	memmove(files->finished.items, files->finished.items + 1,
		--files->finished.count * sizeof(path));
}

static struct error *complete(struct series_files *files, uint64_t end)
{
	struct record_output *output = &files->output;
	struct error *error = end && !files->is_full && watches_whole_threads(files->events)
				      ? mark_end(files, end)
				      : NULL;

	writer_copy_description(output->writer, files->description);
	writer_set_sample_times(output->writer, files->samples ? files->first_time : 0,
				files->last_time);
	TRY(error_first(error, writer_finish(output->writer)));
	files->totals = writer_totals(output->writer);
	return NULL;
}

struct error *series_file_show(struct series_files *files, uint64_t start, uint64_t end)
{
	struct series_viewer *viewer = files->options->series.viewer;

	TRY(complete(files, start < end ? end : 0));

	int fd = fcntl(files->output.sink->fd, F_DUPFD_CLOEXEC, 0);

	if (fd < 0 || lseek(fd, 0, SEEK_SET))
		return error_errno("cannot hand over %s", files->output.sink->name);
	viewer->take(viewer, (struct viewed_file){ fd, start, end });
	return NULL;
}

struct error *series_file_finish(struct series_files *files, uint64_t end, bool is_stamped)
{
	struct record_output *output = &files->output;

	TRY(complete(files, end));

	autofree char *path =
		is_stamped ? stamped_name(files->options->path) : xstrdup(files->options->path);

	TRY(is_stamped ? record_output_rename(output, path) : record_output_publish(output));
	add_finished(files, xstrdup(path), is_stamped);
	return NULL;
}
