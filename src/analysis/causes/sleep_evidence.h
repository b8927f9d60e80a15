/*
 * What lies behind wait_reasons.h. sleep_evidence.c follows the recording and keeps what may bear
 * on each thread's latest sleep; wait_reasons.c weighs it. A thread has one held sleep at most.
 */
#pragma once

#include "analysis/causes/call_clues.h"
#include "analysis/causes/lock_names.h"
#include "analysis/causes/stack_clues.h"
#include "analysis/causes/wait_reasons.h"

/* No event holds a poll's descriptors. If one was ready, the thread's next read shows which. */
struct held_poll {
	enum {
		POLL_NONE,
		POLL_OPEN,
		POLL_RETURNED, /* so it has `call` */
	} stage;
	unsigned calls_since;
	struct syscall_call call;
	enum clue ready_clue;
	const char *ready_file;
};

/* What was seen of a thread that may bear on its next sleep. */
struct thread_evidence {
	struct lock_place lock;	       /* of its latest futex call */
	struct syscall_call *snapshot; /* the call that it was seen blocked in; or NULL */
	struct held_poll *poll;	       /* NULL until it first sleeps in one */
	const char *faulted_file;      /* of its latest page fault, if nothing has come since */
	const char *awaited_file;      /* likewise, as it last went to sleep */
};

/* The descriptor that a thread's latest waker was using. */
struct waker_file {
	uint64_t time;
	const char *name;
};

struct event_use {
	bool is_call, is_switch, is_fault;
	const struct tp_field *woken_pid;
};

struct wait_reasons {
	struct syscall_sink sink;
	struct consumer *calls;
	bool has_calls, has_faults, has_ended_call;
	const char *interrupt;	  /* as a waker's name */
	struct event_use *events; /* by index */
	struct stack_clues stacks;
	struct lock_names locks;
	VEC(struct call_rule) rules;	     /* by the type's index */
	VEC(struct thread_evidence) threads; /* by the thread's index */
	struct intmap by_tid;		     /* threads */
	struct intmap waker_files;	     /* by the woken pid */
	struct intmap file_clues;	     /* by interned name: 1 + an enum clue */
	struct arena arena;
};

static inline struct thread_evidence *evidence_of(struct wait_reasons *self,
						  const struct thread *thread)
{
	vec_extend(&self->threads, (size_t)thread->index + 1);
	return &self->threads.items[thread->index];
}

static inline const struct call_rule *evidence_rule(struct wait_reasons *self,
						    const struct syscall_call *call)
{
	vec_extend(&self->rules, (size_t)call->type->index + 1);

	struct call_rule *rule = &self->rules.items[call->type->index];

	if (unlikely(!rule->is_known))
		*rule = call_rule_of(call->type->name);
	return rule;
}

enum clue evidence_file_clue(struct wait_reasons *self, const char *file);
enum clue evidence_call_clue(struct wait_reasons *self, const struct syscall_call *call);
/* NULL unless the sleep that is being settled was held for one, which has returned. */
const struct held_poll *evidence_release_poll(struct wait_reasons *self,
					      const struct thread *thread);
/* NULL if it was in none, or in one that was not recorded. */
const struct syscall_call *evidence_call_around(struct wait_reasons *self,
						const struct stretch *sleep);
/* The descriptor that the sleep's waker was using; or NULL. */
const char *evidence_waker_file(const struct wait_reasons *self, const struct stretch *sleep,
				int32_t pid);
