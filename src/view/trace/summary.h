/* The tables of `trace -s`. */
#pragma once

#include "analysis/syscalls/syscall_summary.h"

struct summary_options {
	bool is_total; /* one table for all threads */
	bool shows_errnos;
	unsigned most_rows; /* in each table; 0 for no limit */
};

/* What a thread did besides calls. */
struct thread_activity {
	const struct thread *thread; /* NULL if it did nothing of the kind */
	uint64_t major_faults, minor_faults, run_time;
};

/* By the thread's index. */
typedef VEC(struct thread_activity) thread_activities;

void print_summary(const struct syscall_summary *summary, const struct summary_options *options,
		   const thread_activities *activities, struct outbuf *out);
/* A row for each event whose count, by its index, is not zero. */
void print_event_counts(const struct header *header, const uint64_t *counts, struct outbuf *out);
