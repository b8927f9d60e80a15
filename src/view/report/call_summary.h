/*
 * The distribution of each timed function's calls. Only calls that returned have a duration; the
 * others are counted by outcome. A call that --time cuts counts whole.
 */
#pragma once

#include "analysis/calls/call_pairing.h"
#include "analysis/syscalls/latency.h"
#include "analysis/weight.h"

enum {
	POWERS_OF_TWO = 64
};

/* All zeros is an empty one. */
struct call_distribution {
	struct latency returned;
	VEC(uint64_t) durations; /* percentiles are exact, as --slower-than's are */
	uint64_t unfinished[CALL_OUTCOME_COUNT];
};

struct call_histogram {
	uint64_t counts[POWERS_OF_TWO], most;
	unsigned first, last; /* of the powers that have calls */
};

void call_distribution_add(struct call_distribution *calls, enum call_outcome outcome,
			   uint64_t duration);
void call_distribution_free(struct call_distribution *calls);
struct call_histogram call_histogram_of(const struct call_distribution *calls);
/* "parse: 200 calls, p50 ..."; it sorts the durations. These two write no newline. */
void out_call_figures(struct outbuf *out, const char *function, struct call_distribution *calls);
void out_histogram_bar(struct outbuf *out, const struct call_histogram *histogram, unsigned power);

struct call_summary {
	struct span_sink sink;
	struct consumer *consumer; /* for the owner to run */
	string_list functions;
	struct call_distribution *distributions; /* of each */
};

/* Of the calls that the session's filters leave. All zeros may be printed and freed too. */
void call_summary_open(struct call_summary *summary, struct session *session);
void call_summary_print(struct call_summary *summary, struct outbuf *out);
void call_summary_free(struct call_summary *summary);
