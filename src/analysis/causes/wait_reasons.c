/* Weighs the evidence of one sleep. */
#include "analysis/causes/sleep_evidence.h"

static bool has_sibling(const struct wait_reasons *self, const struct thread *thread, int32_t tid)
{
	return tid && is_sibling(thread, intmap_get(&self->by_tid, (uint32_t)tid));
}

static void describe_futex(struct wait_reasons *self, const struct stretch *sleep,
			   const struct sleeper_clues *stack, const struct syscall_call *call,
			   struct wait_reason *reason)
{
	enum futex_kind named = stack->library.futex_kind;
	struct lock_place lock = evidence_of(self, sleep->thread)->lock;

	reason->futex_kind = named ?: FUTEX_KIND_OTHER;
	if (!call || evidence_rule(self, call)->shape != SHAPE_FUTEX ||
	    !futex_waits(call->arguments))
		return;
	reason->futex_address = call->arguments[0];
	if ((!named || named == FUTEX_KIND_JOIN) &&
	    has_sibling(self, sleep->thread, futex_joined_tid(call->arguments))) {
		reason->futex_kind = FUTEX_KIND_JOIN;
		reason->awaited_task = futex_joined_tid(call->arguments);
		return;
	}
	reason->futex_kind = futex_kind_of(call->arguments, named, stack->is_in_glibc);
	/* The address of what nobody signalled would only split the time of timers. */
	if (reason->futex_kind != FUTEX_KIND_JOIN && lock.address == reason->futex_address &&
	    (lock.variable.symbol || reason->ending != ENDING_TIMED_OUT))
		reason->object = lock_name(&self->locks, lock, reason->futex_kind);
}

/* Unless something shows that it did not time out, it may have. */
static enum clue judge_futex(const struct wait_reasons *self, const struct stretch *sleep,
			     const struct wait_reason *reason, enum clue waker, bool is_untimed)
{
	/* No device wakes a futex. */
	if ((waker == CLUE_TIMER || sleep->waker.name == self->interrupt) && !is_untimed)
		return CLUE_TIMER;
	if (!is_untimed && !reason->ending && !sleep->waker.thread && !sleep->end_unobserved)
		return CLUE_NONE;
	return reason->futex_kind == FUTEX_KIND_JOIN ? CLUE_CHILD : CLUE_LOCK;
}

static enum clue judge_poll(struct wait_reasons *self, const struct held_poll *poll,
			    const char *waker_file, enum clue waker, struct wait_reason *reason)
{
	enum clue written = reason->ending == ENDING_INTERRUPTED
				    ? CLUE_NONE
				    : evidence_file_clue(self, waker_file);
	enum clue ready = poll ? poll->ready_clue : CLUE_NONE;
	enum clue clue = waker ?: ready ?: written == CLUE_TIMER ? CLUE_NONE : written;

	reason->object = clue && clue == ready ? poll->ready_file : NULL;
	/* Both ends of a pipe have one name, but a socket's other end has its own. */
	if (clue == CLUE_PIPE && written == CLUE_PIPE)
		reason->object = waker_file;
	return clue;
}

static enum time_cause cause_of(enum clue clue)
{
	static const enum time_cause causes[] = {
		[CLUE_TIMER] = CAUSE_TIMER,
		[CLUE_DISK] = CAUSE_DISK,
		[CLUE_NETWORK] = CAUSE_NETWORK,
		[CLUE_PIPE] = CAUSE_PIPE,
		[CLUE_LOCK] = CAUSE_LOCK,
		[CLUE_CHILD] = CAUSE_CHILD,
		[CLUE_PAGE_FAULT] = CAUSE_PAGE_FAULT,
	};

	return causes[clue];
}

static struct wait_reason describe_call(struct wait_reasons *self, const struct syscall_call *call)
{
	const struct call_rule *rule = evidence_rule(self, call);

	return (struct wait_reason){ .ending = call_ending(rule, call),
				     .has_time_limit = call_has_time_limit(rule, call),
				     .syscall = call->type->name,
				     .object = call->file,
				     .awaited_task = call_awaited_child(rule, call) };
}

struct wait_reason wait_reasons_find(struct wait_reasons *self, const struct stretch *sleep,
				     int32_t pid)
{
	enum clue waker = stack_clues_of_waker(&self->stacks, sleep->waker.stack);
	const struct sleeper_clues *stack = stack_clues_of_sleeper(&self->stacks, sleep->stack);
	const struct held_poll *poll = evidence_release_poll(self, sleep->thread);
	const struct syscall_call *call = poll ? &poll->call : evidence_call_around(self, sleep);
	struct wait_reason reason = call ? describe_call(self, call)
					 : (struct wait_reason){ .syscall = stack->syscall };
	enum clue clue = stack->kernel
				 ?: call ? evidence_call_clue(self, call)
					 : stack->library.clue;
	/* restart_syscall has the limit of the call that it goes on with. */
	bool is_untimed = call && evidence_rule(self, call)->limit_at
				  ? !reason.has_time_limit
				  : stack->library.never_times_out;

	reason.is_poll = clue == CLUE_POLL;
	if (clue == CLUE_FUTEX) {
		describe_futex(self, sleep, stack, call, &reason);
		clue = judge_futex(self, sleep, &reason, waker, is_untimed);
	} else if (clue == CLUE_POLL) {
		clue = judge_poll(self, poll, evidence_waker_file(self, sleep, pid), waker,
				  &reason);
	} else if (clue == CLUE_PAGE_FAULT) {
		reason.object = evidence_of(self, sleep->thread)->awaited_file;
	} else if (!clue && (waker == CLUE_TIMER || waker == CLUE_CHILD)) {
		clue = waker;
	}
	reason.cause = reason.ending == ENDING_TIMED_OUT ? CAUSE_TIMER : cause_of(clue);
	return reason;
}
