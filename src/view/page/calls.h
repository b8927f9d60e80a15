/* The page's tables of system calls and of timed calls, and the track of the former. */
#pragma once

#include "analysis/syscalls/syscall_labels.h"
#include "view/page/call_rows.h"

/* All zeros is an empty one. */
struct page_calls {
	struct span_sink syscall_sink, timed_sink;
	struct consumer *syscall_consumer, *timed_consumer; /* NULL if the recording has none */
	struct call_table syscalls, timed;
	struct syscall_labels labels;
	struct lanes *lanes;
};

/* The caller runs the consumers. */
void calls_open(struct page_calls *calls, struct session *session, struct lanes *lanes);
/* After the pass, and before the lanes are numbered. */
void calls_finish(struct page_calls *calls, struct page_spans *spans);
/* The members "syscalls" and "timedCalls". Returns as out_call_rows() does. */
size_t out_call_tables(struct outbuf *out, const struct page_calls *calls,
		       const struct lanes *lanes);
void calls_free(struct page_calls *calls);
