/*
 * The calls that `record --calls` timed, each with its thread and the stack of its entry. They come
 * in the same order for any number of jobs, but thousands of calls late, since the kernel tells of
 * a loss only once it is over; one that did not return may come as late as the end of the pass.
 */
#pragma once

#include "analysis/calls/call_pairing.h"
#include "model/consumer.h"

/* All that it points to lives as long as the session. See `struct paired_call` for the times. */
struct timed_call {
	const char *function;	 /* interned */
	uint32_t function_index; /* into timed_functions() */
	enum call_outcome outcome;
	const struct thread *thread; /* that entered it */
	const char *comm;
	int32_t cpu, end_tid;
	uint64_t goroutine; /* or 0 */
	uint64_t start, end, nested_time;
	uint32_t depth;
	const struct stack *stack; /* the user's, from the function up; NULL if not wanted */
};

/* A member of a larger struct. Only `add` is required. It is not filtered. */
struct timed_call_sink {
	bool wants_stacks;
	void (*add)(struct timed_call_sink *self, const struct timed_call *call,
		    struct resolver *resolver);
	struct error *(*finish)(struct timed_call_sink *self); /* after the last call */
	void (*free)(struct timed_call_sink *self);	       /* with the consumer */

	struct timed_call_sink *next; /* the analysis's own */
};

/* NULL if the recording holds timed calls; else an error with the command to record them. */
struct error *timed_calls_check(const struct header *header);
/* Their names, interned. The caller frees the list. */
string_list timed_functions(struct session *session);
/* Once timed_calls_check() has passed. The consumer is shared: see analysis/shared.h. */
struct consumer *timed_calls_open(struct session *session, struct timed_call_sink *sink);
