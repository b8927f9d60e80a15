/* What every analysis yields: a weight, at a stack, in a thread, over a time. */
#pragma once

#include "model/sample.h"

/* What a span is about, beyond its stack. Each is a sort key. */
enum label {
	LABEL_SYSCALL,
	LABEL_ERRNO,
	LABEL_FILE,
	LABEL_STATE, /* a stretch's state_name */
	LABEL_WAKER,
	LABEL_CALL_SITE,
	LABEL_CACHE,
	LABEL_COUNT,
};

/* All that it points to but `sample` lives as long as the session. */
struct span {
	const struct event *event; /* the sample's for per-event weights; otherwise NULL */
	const struct thread *thread;
	const char *comm;
	const struct frame *frame;   /* the leaf; NULL if the sink needs only NEED_RECORD */
	const struct stack *stack;   /* NULL unless the sink needs NEED_STACK */
	const struct sample *sample; /* for per-event weights, during the call; otherwise NULL */
	uint64_t start, end;	     /* equal for an instant */
	uint64_t weight;	     /* spread evenly from start to end, and so cut by --time */
	int32_t cpu;
	bool start_unobserved,
		end_unobserved;		 /* it was under way when observation began, or ended */
	const char *labels[LABEL_COUNT]; /* interned, unescaped; NULL if it has none */
};
