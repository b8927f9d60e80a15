/* What the parts of the schedule analysis share: which thread a record or a payload speaks of. */
#pragma once

#include "analysis/schedule/sleep_kinds.h"
#include "analysis/schedule/thread_lives.h"
#include "format/pause_record.h"

/* What was seen of a thread before anything showed which one it is. */
struct unidentified_thread {
	uint64_t switched_in;
	int32_t cpu;
	struct wakeup waker;
};

struct schedule {
	struct consumer consumer;
	struct session *session;
	struct lives lives;
	VEC(struct life *) by_thread;
	/* By the pid in tracepoints, which in a pid namespace is not the sample's tid. */
	struct intmap by_pid, unidentified;
	struct intmap by_tid; /* as records give it */
	const char *interrupt;
	struct sleep_kinds sleep_kinds;
	bool may_see_every_wakeup; /* it does, if its events prove to be of whole CPUs */
	bool is_injected;
	bool starts_late; /* as with -D: forks and exits are recorded before switches are */
	bool is_of_cgroups, has_told_of_pause;
	struct pause_state pause;
	struct arena arena;
};

struct life *schedule_new_life(struct schedule *self, const struct thread *thread);

/* Of the sample's thread; NULL if that is no one thread. */
static inline struct life *life_of(struct schedule *self, const struct sample *sample)
{
	const struct thread *thread = sample->thread;

	/* 0 is every CPU's idle task, and -1 any task that is nearly gone. */
	if (thread->tid <= 0)
		return NULL;

	struct life *life =
		thread->index < self->by_thread.count ? self->by_thread.items[thread->index] : NULL;

	if (unlikely(!life))
		life = schedule_new_life(self, thread);
	life->comm = sample->comm;
	return life;
}

/*
 * The thread that a payload speaks of, if that is under observation. Per-process recordings name
 * other threads too, whose lives they do not show.
 */
static inline struct life *observed_life(const struct schedule *self, int32_t pid)
{
	struct life *life = intmap_get(&self->by_pid, (uint32_t)pid);

	return life && life->phase != LIFE_UNSEEN ? life : NULL;
}

/* Tracepoints know it by this pid. */
void schedule_identify(struct schedule *self, struct life *life, int32_t pid);
struct unidentified_thread *schedule_unidentified(struct schedule *self, int32_t pid);
/* `earlier` may be NULL. */
void life_inherit_wakeup(struct life *life, const struct unidentified_thread *earlier);
/* Applies what was seen of it before it was identified. */
void schedule_catch_up(struct schedule *self, struct life *life);

/* In schedule_samples.c: */
void schedule_take_sample(struct schedule *self, const struct sample *sample);
/* `bits` are the switch's prev_state. */
struct departure schedule_departure(struct schedule *self, const struct schedule_event *event,
				    const struct sample *sample, uint64_t bits);
void departure_set_uninterruptible(struct departure *departure, enum sleep_kind kind);

/* In schedule_notices.c: */
/* Of a switch's sample, whose prev_state is `bits`. `life` is NULL if it has none. */
void schedule_describe_switch(const struct schedule *self, const struct schedule_event *event,
			      const struct sample *sample, uint64_t bits, struct life *life);
/* Of a wake-up, a move or a LOST record. `event` is NULL for the last. */
void schedule_tell_notice(const struct schedule *self, const struct schedule_event *event,
			  const struct sample *sample, const struct life *own);

/* In schedule_records.c: */
void schedule_take_record(struct schedule *self, const struct sample *sample);

static inline bool is_watch_mark(const struct record *record)
{
	return record->type == PERF_RECORD_COMM && record_comm(record).is_watch_mark;
}
