/* The page's table of system calls, and their track on the timeline. */
#pragma once

#include "analysis/syscalls/syscall_summary.h"
#include "view/page/lanes.h"

/* All zeros is an empty one. */
struct call_table {
	struct span_sink calls;
	struct lanes *lanes;
	struct syscall_summary summary;
};

/* Returns the consumer that fills it, or NULL if the recording has no system calls. */
struct consumer *call_table_open(struct call_table *table, struct session *session,
				 struct lanes *lanes);
void out_call_table(struct outbuf *out, const struct call_table *table);
