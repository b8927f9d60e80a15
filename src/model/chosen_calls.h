/*
 * --during, --slower-than and --faster-than: which timed calls the user chose, and when they were
 * under way. A pass of its own finds that (pipeline/call_pass.h), and it is constant from then on.
 */
#pragma once

#include "base/error.h"
#include "model/thread_intervals.h"

/* A duration, or a percentile of a function's calls that returned. */
struct call_limit {
	uint64_t length;
	uint32_t millionths; /* of the calls; 0 if it is a duration */
};

/* Takes "30ms", "p99" or "p99.9". The error names `option`. */
struct error *call_limit_parse(const char *option, const char *text, struct call_limit *limit);
/* A percentile is the least of the durations that that share of them do not exceed; 0 if none. */
uint64_t call_limit_length(struct call_limit limit, const uint64_t *sorted, size_t count);

/* What is kept of one function's calls. */
struct call_bounds {
	bool is_chosen;
	bool is_limited;      /* to calls that returned, */
	uint64_t least, most; /* and took this long */
};

static inline bool call_bounds_admit(const struct call_bounds *bounds, bool has_returned,
				     uint64_t length)
{
	return bounds->is_chosen &&
	       (!bounds->is_limited ||
		(has_returned && length >= bounds->least && length <= bounds->most));
}

struct chosen_calls {
	VEC(struct call_bounds) functions; /* as timed_functions() lists them */
	struct thread_intervals times;
	char *summary; /* "During 10 of 1000 calls of serve, slower than p99 (1.250 ms)" */
};

/* Takes NULL. */
void chosen_calls_free(struct chosen_calls *choice);
