/*
 * The kernel closes a task's events before the task wakes those who wait for its end, so only a
 * system-wide recording has such wake-ups. In others the EXIT record stands for one. A sleep with
 * no recorded waker goes to an exit only if all three hold: exits end that kind of wait, the two
 * are kin in the way that the kind needs, and the wake-up came while the task can have been
 * exiting.
 */
#pragma once

#include "analysis/schedule/schedule.h"

/* All zeros is an empty one. */
struct exit_wakers {
	VEC(struct task_exit) exits; /* in time order */
	VEC(struct thread_kin) threads;
	VEC(struct process_kin) processes;
	uint64_t longest_exit; /* that any of them may have taken */
	bool has_wakeups;      /* so a live thread that wakes another is seen to */
};

/* What is known of a thread as it exits. */
struct last_moments {
	const struct thread *thread;
	const char *comm;
	int32_t parent_pid;
	uint64_t time;
	uint64_t awake_since; /* the end of its last sleep */
	uint64_t ran;	      /* in all its life */
};

void exit_wakers_add_thread(struct exit_wakers *self, const struct thread *thread);
void exit_wakers_add_fork(struct exit_wakers *self, const struct thread *child,
			  const struct thread *creator);
void exit_wakers_add_exit(struct exit_wakers *self, const struct last_moments *last);
void exit_wakers_add_exec(struct exit_wakers *self, const struct thread *thread, const char *comm,
			  uint64_t time);
/* A thread that had exited is back: another of its process has called exec. */
void exit_wakers_revive(struct exit_wakers *self, const struct thread *leader);
void exit_wakers_add_wakeup(struct exit_wakers *self, const struct thread *woken,
			    const struct thread *waker);
/*
 * Gives a sleep its waker, if an exit ended it, or the exec of the process that it `spawned` just
 * before. The wake-up was between the two times.
 */
void exit_wakers_explain(struct exit_wakers *self, struct stretch *sleep,
			 const struct thread *spawned, uint64_t earliest, uint64_t latest);
void exit_wakers_free(struct exit_wakers *self);
