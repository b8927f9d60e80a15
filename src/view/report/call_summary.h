/*
 * The distribution of each timed function's calls. Only calls that returned have a duration; the
 * others are counted by outcome. A call that --time cuts counts whole.
 */
#pragma once

#include "analysis/weight.h"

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
