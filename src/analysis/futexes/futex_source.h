/*
 * What lies behind the source of programs' lock waits. futex_source.c picks futex calls, and what
 * happens within them, out of the recording; futex_calls.c follows each from its entry to its end.
 * A thread is in one call at most, and has one attempt open at most.
 */
#pragma once

#include "analysis/futexes/futex_attempts.h"
#include "analysis/futexes/futex_spaces.h"

struct futex_word {
	struct futex_key key;
	struct futex_queue queue;
	struct futex_history history;
	const char *name; /* of the lock, as last judged; or NULL */
	enum futex_use named_as;
};

struct futex_thread {
	enum futex_role {
		IN_NO_FUTEX,
		IN_FUTEX_WAIT,
		IN_FUTEX_WAKE,
	} role;
	struct futex_word *word, *requeue_target;
	uint64_t arguments[SYSCALL_ARGUMENTS]; /* which restart_syscall goes on with */
	bool may_restart;
	const struct stack *stack;
	uint64_t moment; /* of the entry */
	bool start_unobserved;
	struct futex_sleeper *sleeper; /* of a wait */
	uint64_t wakeups;	       /* of a wake: how many were recorded in it */
	struct futex_attempt *attempt; /* that its next wait may go on with; or NULL */
};

struct futex_calls {
	struct lock_sink *sink;
	struct resolver *resolver; /* set by whoever calls in */
	uint64_t moment, doubted;
	const char *types[FUTEX_USE_COUNT], *endings[FUTEX_ENDING_COUNT]; /* interned */
	struct futex_uses uses;
	struct futex_spaces spaces;
	struct lock_names names;
	struct hashset words;
	VEC(struct futex_thread *) threads; /* by index */
	struct arena arena;
};

void futex_calls_init(struct futex_calls *calls, struct session *session, struct lock_sink *sink);
struct futex_thread *futex_thread_of(struct futex_calls *calls, const struct thread *thread);
/* `thread` has the call's arguments and stack. */
void futex_calls_enter(struct futex_calls *calls, struct futex_thread *thread,
		       const struct sample *sample);
/* Of a thread that is in a futex call, however it ended. */
void futex_calls_leave(struct futex_calls *calls, struct futex_thread *thread,
		       const struct syscall_call *call);
/* A wake-up within the waker's wake. `woken` is NULL if it was never seen in a futex call. */
void futex_calls_wake_up(struct futex_thread *waker, struct futex_thread *woken,
			 const struct sample *sample);
/* Its open attempt will have no more calls. */
void futex_calls_close(struct futex_calls *calls, struct futex_thread *thread);
void futex_calls_free(struct futex_calls *calls);
