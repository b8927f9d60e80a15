/* Calls, of the kernel or of timed functions, summed by name, thread, file, outcome and time. */
#pragma once

#include "analysis/longest_spans.h"
#include "analysis/syscalls/latency.h"
#include "view/page/slices.h"

enum {
	HISTOGRAM_BARS = 64,
	LONGEST_OF_ROW = 10,
	LONGEST_OF_PART = 5, /* a thread, a file or a bar */
	PERIOD_BITS = 5,     /* a period is 32 slices, and keeps its one longest call */
	PERIODS = 64,	     /* more than there can be at once */
};

/* As web/call_figures.js has them. Only the first two count in a row's figures. */
enum call_end {
	ENDED_RETURNED,
	ENDED_FAILED,
	ENDED_UNFINISHED, /* it took at least its length */
	ENDED_UNPAIRED,	  /* it has no length */
};

/* The strings are interned. */
struct call_key {
	const char *name;
	const struct thread *thread;
	const char *file;    /* or NULL */
	const char *outcome; /* or NULL, if it returned */
	enum call_end ending;
};

/* The labels of the spans that are kept. */
enum {
	KEPT_FILE,
	KEPT_OUTCOME,
	KEPT_RESULT,
	KEPT_IS_UNFINISHED,
};

struct call_lengths {
	struct latency latency;
	VEC(uint64_t) each; /* if the table `has_exact_percentiles` */
};

struct call_thread {
	const struct thread *thread;
	struct call_lengths lengths;
	struct longest_spans longest;
};

struct call_file {
	const char *name;
	uint64_t time;
	size_t cell_count;
	struct longest_spans longest;
	uint32_t number; /* among those that its row names on the page, from 1; or 0 */
};

struct call_cell {
	struct call_key key;
	struct call_row *row;
	struct call_thread *thread;
	struct call_file *file; /* or NULL */
	/* A series counts only the calls that lie within a slice, so the others have their own. */
	struct series *brief, *lasting, *begun, *ended;
};

struct call_row {
	const char *name;
	uint64_t time; /* of the calls that returned or failed */
	VEC(struct call_cell *) cells;
	VEC(struct call_thread *) threads;
	VEC(struct call_file *) files;
	struct intmap by_thread, by_file;
	struct longest_spans longest, longest_by_bar[HISTOGRAM_BARS];
	struct longest_spans longest_by_period[PERIODS]; /* by their ends */
	unsigned period_shift;
	VEC(uint32_t) spans; /* in `data.spans` */
};

/* All zeros is an empty one. */
struct call_table {
	struct slicer *slicer;
	const char *kind; /* of its spans */
	bool has_exact_percentiles;
	bool lacks_spans; /* some that were kept had no room on the page */
	VEC(struct call_row *) rows;
	struct intmap by_name;
	struct hashset cells;
	struct arena arena;
};

/* `length` goes into the percentiles, and the span's weight into the totals. */
void call_table_add(struct call_table *table, const struct call_key *key, const struct span *span,
		    uint64_t length, int64_t result);
/* Joins its periods, if the slices have grown since. */
void call_row_update_periods(struct call_row *row, const struct slicer *slicer);
void call_lengths_free(struct call_lengths *lengths);
void call_table_free(struct call_table *table);
