/*
 * Splits each wait at its wake-up, and hands stretches to the sinks. Where the wake-up was not
 * recorded, the wait is held until the recorder's next reading of the thread's time on run queues.
 * What nothing tells stands under a state that says so.
 */
#pragma once

#include "analysis/schedule/exit_wakers.h"
#include "analysis/schedule/wait_stacks.h"
#include "analysis/schedule/waker_stacks.h"
#include "format/schedstat_record.h"

struct stretch_output {
	struct schedule_sink *sinks;
	/* Some sink does: */
	bool wants_stacks, wants_waker_stacks, wants_reasons, wants_whole_waits, wants_runs;

	struct resolver *resolver; /* the calling thread's */
	struct wait_stacks stacks;
	struct waker_stacks waker_stacks;
	struct exit_wakers exits;
	const char *state_names[STATE_COUNT];
	bool expects_readings;
};

struct stretch_output stretch_output_new(struct strpool *strings);
/* Names its state, and turns its stack from the recorded one into the one that is shown. */
void stretch_hand_over(struct stretch_output *output, struct stretch *stretch);

/* The state for a sleep that may include the wait for a CPU after it. */
enum thread_state state_or_runnable(enum thread_state state);

/* From a thread's leaving a CPU to its return. */
struct wait {
	struct stretch whole;
	uint64_t asleep_until, ready_from; /* the wake-up was between these */
	const struct thread *spawned;	   /* the process that it forked just before; or NULL */
	bool lacks_waker;		   /* it ended, and an exit may be why */
};

/* All zeros is that of a thread of which nothing is known. */
struct thread_waits {
	VEC(struct wait) held;
	uint64_t placed;	      /* how much of the kernel's total is accounted for */
	bool has_total;		      /* it was read, and every wait since has been seen */
	uint64_t asleep_at, ready_at; /* as in a reading, perhaps of a wait that has not ended */
};

/* For a thread that has just been forked. */
void thread_waits_begin(struct thread_waits *waits);
void thread_waits_add(struct thread_waits *waits, struct stretch_output *output, struct wait *wait);
void thread_waits_take_reading(struct thread_waits *waits, struct stretch_output *output,
			       const struct schedstat_reading *reading, bool is_waiting);
/* Hands over those that are held, as far as they are known. */
void thread_waits_release(struct thread_waits *waits, struct stretch_output *output);
void thread_waits_free(struct thread_waits *waits);
