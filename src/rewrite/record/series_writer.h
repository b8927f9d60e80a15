/*
 * Decides where each file of a series starts and ends, and writes it. A file holds exactly the
 * records between two moments, so it is finished only once all those before its end have come.
 * Its functions wait for the disk: see series.h for the thread that calls them.
 */
#pragma once

#include "rewrite/record/series_files.h"
#include "rewrite/record/slow_calls.h"

/* What the recorder knows at the end of a round. Times are those of the records. */
struct series_news {
	uint64_t now;
	uint64_t settled;	/* every record before this has been handed over */
	uint64_t watched_since; /* UINT64_MAX until sampling begins */
	uint64_t asked_at;	/* when a file was first asked for in this round, or 0 */
	bool is_by_trigger;	/* and by nothing else */
	uint64_t wakeups;
};

struct series_writer {
	const struct series_options *options;
	struct record_window window;
	struct series_files files;
	uint64_t keep_size; /* 0 unless it is a flight recorder */
	struct series_news news;

	uint64_t end;	   /* of the next file, or UINT64_MAX */
	uint64_t asked_at; /* the moment that it is wanted for, likewise */
	struct series_news
		request; /* the latest that no file answers yet, if its `asked_at` is set */
	uint64_t size_since_asked, last_end;
	uint64_t next_search; /* for threads that have gone */
	uint64_t wakeups_told;
	bool has_warned_of_size;

	struct slow_calls *slow_calls; /* NULL without `slower_than` */
};

/* `files` is open already. */
struct error *series_writer_start(struct series_writer *writer, const struct record_times *times,
				  uint64_t now);
/* Takes over the piece, even if it fails. */
struct error *series_writer_add(struct series_writer *writer, struct window_piece *piece);
struct error *series_writer_hear(struct series_writer *writer, const struct series_news *news);
/* Writes the last file, which ends at the latest news; with `slower_than`, only if one is due. */
struct error *series_writer_finish(struct series_writer *writer);

/* A file that is written as the recording goes has reached a limit, which ends the recording. */
static inline bool series_writer_is_full(const struct series_writer *writer)
{
	return !writer->keep_size && writer->files.is_full;
}
