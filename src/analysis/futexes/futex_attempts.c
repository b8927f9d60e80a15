#include "analysis/futexes/futex_attempts.h"

#include "arch/abi_values.h"

bool futex_attempt_continues(const struct futex_attempt *attempt, const struct futex_attempt *next)
{
	const struct stack *stack = attempt->wait.stack, *next_stack = next->wait.stack;

	return attempt->wait.identity == next->wait.identity &&
	       attempt->wait.name == next->wait.name && attempt->wait.type == next->wait.type &&
	       (attempt->retry == RETRY_SURELY || !stack || !next_stack || stack == next_stack);
}

static enum futex_ending ending_of(const struct syscall_call *call)
{
	if (call->outcome == SYSCALL_STILL_OPEN)
		return FUTEX_STILL_WAITING;
	if (!call->error)
		return FUTEX_WAS_WOKEN;
	if (call->error == LINUX_ETIMEDOUT)
		return FUTEX_TIMED_OUT;
	return call_was_interrupted(call) ? FUTEX_INTERRUPTED : FUTEX_NEVER_SLEPT;
}

/* The GIL and the JVM's monitors use time limits only to look again. */
static enum futex_retry retry_of(enum futex_ending ending, const struct futex_verdict *verdict)
{
	if (ending == FUTEX_TIMED_OUT)
		return verdict->use == USE_GIL || verdict->use == USE_MONITOR ? RETRY_SURELY
									      : RETRY_NONE;
	if (ending == FUTEX_STILL_WAITING)
		return RETRY_NONE;
	if (verdict->always_wakes_on_leave)
		return RETRY_UNLESS_IT_WAKES;
	return ending == FUTEX_INTERRUPTED && verdict->use != USE_UNKNOWN ? RETRY_UNLESS_IT_WAKES
									  : RETRY_NONE;
}

bool futex_attempt_add(struct futex_attempt *attempt, const struct syscall_call *call,
		       uint64_t start, const struct futex_verdict *verdict)
{
	if (!attempt->parts.count || vec_last(&attempt->parts).ending == FUTEX_WAS_WOKEN)
		vec_push(&attempt->parts, (struct futex_part){ start });

	struct futex_part *part = &vec_last(&attempt->parts);

	part->end = MAX(call->end, start);
	part->length += part->end - start;
	part->ending = ending_of(call);
	attempt->retry = retry_of(part->ending, verdict);
	attempt->unsettled += part->ending == FUTEX_WAS_WOKEN;
	return part->ending == FUTEX_WAS_WOKEN;
}

const char *futex_ending_name(enum futex_ending ending)
{
	static const char *const names[FUTEX_ENDING_COUNT] = {
		[FUTEX_WAS_WOKEN] = "[unknown]",	   [FUTEX_NEVER_SLEPT] = "[did not sleep]",
		[FUTEX_TIMED_OUT] = "[timed out]",	   [FUTEX_INTERRUPTED] = "[interrupted]",
		[FUTEX_STILL_WAITING] = "[still waiting]",
	};

	return names[ending];
}

/* A last call that found the lock free is only the end of the wake before it. */
static bool goes_with(const struct futex_part *earlier, const struct futex_part *part)
{
	return part->ending == FUTEX_NEVER_SLEPT ||
	       (part->ending == earlier->ending &&
		part->releaser.thread == earlier->releaser.thread &&
		part->releaser.stack == earlier->releaser.stack);
}

/* Returns their length. */
static uint64_t join_parts(struct futex_attempt *attempt)
{
	struct futex_part *kept = attempt->parts.items;
	uint64_t length = kept->length;

	for (const struct futex_part *part = kept + 1; part <= &vec_last(&attempt->parts); part++) {
		length += part->length;
		if (goes_with(kept, part)) {
			kept->end = part->end;
			kept->length += part->length;
		} else {
			*++kept = *part;
		}
	}
	attempt->parts.count = (size_t)(kept - attempt->parts.items) + 1;
	return length;
}

void futex_attempt_yield(struct futex_attempt *attempt, struct futex_uses *uses,
			 const char *const *endings, struct lock_sink *sink,
			 struct resolver *resolver)
{
	struct lock_wait *wait = &attempt->wait;
	struct lock_caller caller = futex_caller(uses, wait->stack);
	uint64_t length = join_parts(attempt);

	wait->caller = caller.frame;
	wait->caller_name = caller.name;
	wait->whole_length = attempt->parts.count > 1 ? length : 0;
	vec_each(part, &attempt->parts) {
		const struct futex_releaser *releaser = &part->releaser;

		wait->start = part->start;
		wait->end = MAX(part->end, part->start + part->length);
		wait->nested = wait->end - wait->start - part->length;
		wait->end_unobserved = part->ending == FUTEX_STILL_WAITING;
		wait->releaser = releaser->thread;
		wait->releaser_comm = releaser->comm;
		wait->releaser_stack = releaser->stack;
		wait->releaser_caller_name = futex_caller(uses, releaser->stack).name
						     ?: releaser->thread ? NULL
									 : endings[part->ending];
		sink->add(sink, wait, resolver);
		wait->is_later_part = true;
		wait->start_unobserved = false;
	}
}

void futex_attempt_free(struct futex_attempt *attempt)
{
	vec_free(&attempt->parts);
	free(attempt);
}
