/*
 * One line for each system call or event, in the layout of perf trace, with its stack below. A line
 * depends on no other. A printer only caches text, and is used by one thread at a time.
 */
#pragma once

#include "analysis/syscalls/syscalls.h"

struct line_options {
	bool absolute_times;
	bool no_comms, shows_cpus;
	bool has_no_lengths; /* no line is a call's, so that column is left out */
	bool prints_formats; /* even a call's entry is printed as its tracepoint's format says */
	unsigned max_stack;  /* 0 for no limit */
};

struct line_printer;

struct line_printer *line_printer_new(const struct line_options *options,
				      const struct header *header);
void line_printer_free(struct line_printer *printer);

/* Times count from `first_time`. */
void print_call(struct line_printer *printer, const struct syscall_call *call, uint64_t first_time,
		struct outbuf *out);
/* Which sample it is, for --print-sample. */
void print_sample_origin(const struct sample *sample, struct outbuf *out);
/* Of a page fault, or of a tracepoint that has a format. */
void print_event(struct line_printer *printer, const struct sample *sample, uint64_t first_time,
		 struct resolver *resolver, struct outbuf *out);
