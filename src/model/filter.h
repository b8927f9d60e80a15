/*
 * The user's choice of samples. The pipeline drops nothing: an analysis must see both ends of a
 * span, and a report its total, so each consumer asks. Immutable. NULL admits everything.
 */
#pragma once

#include "format/header.h"
#include "model/sample.h"

/* Each is NULL or as perf's option of that name takes it; a list item may be file://PATH. */
struct filter_options {
	const char *time, *cpus, *comms, *pids, *tids, *dsos, *symbols;
};

struct filter;

/* Yields NULL if no option is set. */
struct error *filter_new(const struct filter_options *options, const struct header *header,
			 struct filter **filter);
void filter_free(struct filter *filter);

bool filter_admits_time(const struct filter *filter, uint64_t time);
/* How much of the time from `start` to `end` is admitted. */
uint64_t filter_overlap(const struct filter *filter, uint64_t start, uint64_t end);
/* The first time from `start` on that is admitted; `start` if there is none. */
uint64_t filter_first_time(const struct filter *filter, uint64_t start);
bool filter_admits_cpu(const struct filter *filter, int32_t cpu);
bool filter_admits_thread(const struct filter *filter, const struct thread *thread,
			  const char *comm);
/* Whether filter_admits_frame() looks at its frame, so that consumers need NEED_FRAME. */
bool filter_needs_frames(const struct filter *filter);
bool filter_admits_frame(const struct filter *filter, const struct frame *frame);
/* All of the above. */
bool filter_admits(const struct filter *filter, const struct sample *sample);
