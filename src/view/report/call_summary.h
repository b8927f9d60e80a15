/*
 * The distribution of each timed function's calls. Only calls that returned have a duration; the
 * others are counted by outcome. A call that --time cuts counts whole.
 */
#pragma once

#include "analysis/calls/call_pairing.h"
#include "analysis/syscalls/latency.h"
#include "analysis/weight.h"

/* All zeros is an empty one. Free `returned`. */
struct call_distribution {
	struct latency returned;
	uint64_t unfinished[CALL_OUTCOME_COUNT];
};

/* Whole lines, each after `margin`. */
void out_call_distribution(struct outbuf *out, const char *margin, const char *function,
			   const struct call_distribution *calls);

struct call_summary {
	struct span_sink sink;
	struct consumer *consumer; /* for the owner to run */
	string_list functions;
	struct call_distribution *distributions; /* of each */
};

/* Of the calls that the session's filters leave. All zeros may be printed and freed too. */
void call_summary_open(struct call_summary *summary, struct session *session);
void call_summary_print(const struct call_summary *summary, struct outbuf *out);
void call_summary_free(struct call_summary *summary);
