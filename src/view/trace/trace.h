/* `dwell trace`: a recording's system calls as lines, as a summary, or both. */
#pragma once

#include "base/sink.h"
#include "view/trace/lines.h"
#include "view/trace/selection.h"
#include "view/trace/summary.h"

struct trace_options {
	struct syscall_selection selection;
	double least_milliseconds; /* 0 for every call */
	bool only_failures;
	VEC(int32_t) hidden_ids; /* of processes or threads */
	unsigned max_events;	 /* lines after which to stop; 0 for no limit */
	unsigned least_depth;	 /* of a stack */
	/* Only --switch-on and its like: these are followed in the one pass, as it may be live. */
	struct filter_options switches;

	bool shows_lines, shows_summary, shows_stacks, shows_origins;
	struct line_options lines;
	struct summary_options summary;
};

/* Reads the whole session. */
struct error *trace_run(struct session *session, const struct trace_options *options,
			const struct sink *output);
