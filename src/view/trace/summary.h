/* The tables of `trace -s`. */
#pragma once

#include "analysis/syscalls/syscall_summary.h"

struct summary_options {
	bool is_total; /* one table for all threads */
	bool shows_errnos;
};

void print_summary(const struct syscall_summary *summary, const struct summary_options *options,
		   struct outbuf *out);
/* A row for each event whose count, by its index, is not zero. */
void print_event_counts(const struct header *header, const uint64_t *counts, struct outbuf *out);
