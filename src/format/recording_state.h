/* What the files behind recording.h share. */
#pragma once

#include "format/recording.h"
#include "format/run_heap.h"
#include "format/scanner.h"

struct recording {
	struct header header;
	struct recording_totals totals;
	struct scanner scanner;
	int owned_fd;

	struct run_heap heap;
	struct run unsorted; /* delivered once the heap has nothing to release */
	uint64_t release_until, next_release, newest_time;
	uint64_t last_time;
	/* The latest record came after all of the merge's with this time and run number, or less.
	 */
	uint64_t passed_time, passed_number;
	bool has_declined_streak;
	/* Of samples in streaks. */
	atomic_uint_fast64_t orphans, missing_user_chains;
};

/* The error for a record in `chunk` that could not be decoded. */
struct error *recording_damage(const struct recording *recording, const struct chunk *chunk,
			       const struct record *record, const char *fault);
