/*
 * The events of `record --calls`: which are the entries and exits of what.
 *
 * Each is a tracepoint with a period of 1. Its `config2`, which the kernel and perf pass over, has
 * a mark, a version, its role and its function's number. Its name is the role's word, a colon and
 * the function's name. So whatever keeps an event's attr and name keeps this too.
 *
 * Events may share one tracepoint, so go by the event and not by its format's name or id.
 * A function has one number, and may have several events of a role. An entry has a stack if the
 * recording has stacks, and is timed after that was taken. No other role has one.
 */
#pragma once

#include "format/record.h"

enum call_role {
	CALL_ENTRY,	      /* before the function has moved the stack pointer */
	CALL_RETURN,	      /* at a return of its own */
	CALL_TAIL_CALL,	      /* at a jump out of it, to code whose returns are not probed */
	CALL_BEGIN,	      /* a marker or tracepoint that stands for an entry */
	CALL_END,	      /* likewise, for a return */
	CALL_CALLEE_RETURN,   /* of a function that it ends in a jump to, which others call too */
	CALL_MAYBE_TAIL_CALL, /* at a jump that may stay inside it */
	CALL_LOOP,	      /* at a jump to its entry */
	CALL_ROLE_COUNT
};

/* How the system of dwell's own probes begins. */
#define CALL_PROBE_GROUP "dwell_calls_"
/* Their fields. Markers have only the first, and only Go's functions have the last two. */
#define CALL_FIELD_STACK_POINTER "sp"
#define CALL_FIELD_RETURN_ADDRESS "ret"
#define CALL_FIELD_GOROUTINE "g"
#define CALL_FIELD_STACK_TOP "top"

struct call_event {
	enum call_role role;
	uint32_t function; /* from 0, in the order that they were asked for */
	const char *name;  /* of the function, as it was asked for; part of the event's name */
	/* NULL where the event lacks one. */
	const struct tp_field *stack_pointer, *return_address, *goroutine, *stack_top;
};

/* Where a call lies. It is the same at its entry and at its exit. Zero where it is not known. */
struct call_place {
	uint64_t goroutine; /* the address of its `g`, which a later goroutine may have too */
	/* The stack pointer; in Go, less the top of the stack, which moves. Deeper is lower. */
	uint64_t frame;
	uint64_t return_address;
};

/* False for any other event, and for one of a later version. Ask once for each event. */
bool event_as_call_event(const struct event *event, struct call_event *call);
/* The same without the fields, for an event that is not yet in a recording. */
bool call_event_from_attr(const struct perf_event_attr *attr, const char *event_name,
			  struct call_event *call);

/* Marks the attr, and returns the event's name for the caller to free. */
char *call_event_mark(struct perf_event_attr *attr, enum call_role role, uint32_t function,
		      const char *name);
bool attr_is_call_event(const struct perf_event_attr *attr);

static inline bool call_role_starts(enum call_role role)
{
	return role == CALL_ENTRY || role == CALL_BEGIN;
}

/* `raw` is the sample's payload. */
static inline struct call_place call_event_place(const struct call_event *call, struct bytes raw)
{
	struct call_place place = { 0 };

	if (call->stack_pointer)
		place.frame = tp_field_integer(call->stack_pointer, raw);
	if (call->return_address)
		place.return_address = tp_field_integer(call->return_address, raw);
	if (call->goroutine && call->stack_top) {
		place.goroutine = tp_field_integer(call->goroutine, raw);
		place.frame -= tp_field_integer(call->stack_top, raw);
	}
	return place;
}
