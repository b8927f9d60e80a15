/*
 * Pairs the entries and exits of timed functions, from plain steps in time order. A return ends
 * only the call that entered at the same stack pointer with the same return address, so a duration
 * is true, or else the call has another outcome. A call that the stack has been seen above is kept
 * aside, since a coroutine or a signal's stack looks the same and may yet return. Memory is
 * bounded.
 */
#pragma once

#include "base/common.h"

enum call_step_kind {
	STEP_ENTRY,
	STEP_RETURN,
	STEP_JUMP,	    /* it may leave the function, for code whose returns are not seen */
	STEP_LOOP,	    /* a jump back to the entry, which is then no new call */
	STEP_TARGET_RETURN, /* of a function that it may end in a jump to, which others call too */
	STEP_BEGIN,	    /* of a pair of markers or tracepoints */
	STEP_END,
};

struct call_step {
	enum call_step_kind kind;
	uint32_t function;
	int32_t pid, tid, cpu;
	uint64_t time;
	/* These three are 0 if unknown. A goroutine's stack pointer is counted from its stack's
	 * top. */
	uint64_t stack_pointer, return_address, goroutine;
	const void *tags[3]; /* the caller's; a call keeps those of its entry */
};

enum call_outcome {
	CALL_RETURNED,	  /* the only one whose duration is known */
	CALL_TAIL_CALLED, /* it jumped to code whose return is not seen; `end` is the jump */
	CALL_UNWOUND,	  /* by an exception, longjmp or panic; `end` is the last sign of it */
	CALL_STILL_OPEN,  /* it seemed, when its thread, its program or the recording ended */
	CALL_NO_ENTRY,	  /* it was under way by `start`, as the recording or its process began */
	CALL_LOST,	  /* events were lost or paused meanwhile; `end` is the last sign of it */
	CALL_OUTCOME_COUNT,
};

/* Whatever the outcome, the call was under way from `start` to `end`, which may be equal. */
struct paired_call {
	struct call_step entry; /* for CALL_NO_ENTRY, its exit */
	enum call_outcome outcome;
	uint64_t start, end;
	uint64_t nested_time; /* in calls of the same function inside it, which came earlier */
	uint32_t depth;	      /* how many calls of the same function seemed to be around it */
	int32_t end_tid;      /* a goroutine or coroutine may end on another thread */
};

struct call_pairing;

/* `yield` gets each call once: one that returned at once, and others when they are given up. */
struct call_pairing *call_pairing_new(void (*yield)(void *context, const struct paired_call *call),
				      void *context);
void call_pairing_add(struct call_pairing *pairing, const struct call_step *step);
/* From when the thread is watched: its fork or exec. A `tid` of -1 is for all that are not told. */
void call_pairing_begin_thread(struct call_pairing *pairing, int32_t pid, int32_t tid,
			       uint64_t time);
/* At an exit. At an exec, `tid` is -1, for all of the process. */
void call_pairing_end_thread(struct call_pairing *pairing, int32_t pid, int32_t tid, uint64_t time);
/* Events were lost or paused up to `time`: nothing is paired across that. */
void call_pairing_lose(struct call_pairing *pairing, uint64_t time);

enum call_sighting {
	SIGHTING_UNSURE,
	SIGHTING_INSIDE,
	SIGHTING_GONE,
};

/* Asks `look` about the thread's open calls, from the innermost until one is not gone. */
void call_pairing_review(struct call_pairing *pairing, int32_t pid, int32_t tid, uint64_t time,
			 enum call_sighting (*look)(void *context, const struct call_step *entry),
			 void *context);
/* The entries of those that seem to be under way, oldest first. */
void call_pairing_each_open(const struct call_pairing *pairing,
			    void (*visit)(void *context, const struct call_step *entry),
			    void *context);
/* Yields all that are open. */
void call_pairing_finish(struct call_pairing *pairing, uint64_t time);
/* Takes NULL. */
void call_pairing_free(struct call_pairing *pairing);

/* "returned", "tail-called", "unwound", "still-open", "no-entry" or "lost". */
const char *call_outcome_name(enum call_outcome outcome);
