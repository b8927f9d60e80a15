#include "analysis/schedule/wait_stacks.h"

#include <fnmatch.h>

static const char *const marker_names[STATE_COUNT] = {
	[STATE_ASLEEP] = "[asleep]",
	[STATE_ON_IO] = "[on I/O]",
	[STATE_RUNNABLE] = "[runnable]",
	[STATE_PREEMPTED] = "[preempted]",
	[STATE_ASLEEP_OR_RUNNABLE] = "[asleep or runnable]",
	[STATE_ON_IO_OR_RUNNABLE] = "[on I/O or runnable]",
	[STATE_WAITING] = "[waiting]",
	[STATE_UNKNOWN] = "[waiting or running]",
};

bool frame_is_scheduler(const struct frame *frame)
{
	static const char *const patterns[] = {
		"perf_trace_*",
		"__traceiter_*",
		"trace_sched_*",
		"__schedule*",
		"schedule",
		"schedule_timeout*",
		"schedule_hrtimeout*",
		"schedule_preempt_disabled",
		"io_schedule*",
		"preempt_schedule*",
		"__cond_resched*",
		"_cond_resched",
	};

	for (size_t i = 0; frame->level == 'k' && frame->function && i < ARRAY_SIZE(patterns); i++)
		if (!fnmatch(patterns[i], frame->function, 0))
			return true;
	return false;
}

static const struct stack *trim(struct resolver *resolver, const struct stack *stack)
{
	size_t first = 0;

	while (first + 1 < stack->depth && frame_is_scheduler(stack->frames[first]))
		first++;
	return resolver_stack(resolver, stack->frames + first, stack->depth - first, stack->end);
}

static const struct stack *under_marker(struct resolver *resolver, enum thread_state state,
					const struct stack *callers)
{
	size_t depth = callers ? callers->depth : 0;
	autofree const struct frame **frames = xreallocarray(NULL, depth + 1, sizeof(void *));

	frames[0] = resolver_marker(resolver, marker_names[state]);
	for (size_t i = 0; i < depth; i++)
		frames[i + 1] = callers->frames[i];
	return resolver_stack(resolver, frames, depth + 1, callers ? callers->end : STACK_WHOLE);
}

const struct stack *wait_stack(struct wait_stacks *stacks, struct resolver *resolver,
			       const struct stack *recorded, enum thread_state state)
{
	if (!recorded) {
		if (!stacks->markers[state])
			stacks->markers[state] = under_marker(resolver, state, NULL);
		return stacks->markers[state];
	}
	vec_extend(&stacks->trimmed, (size_t)recorded->index + 1);

	const struct stack **trimmed = &stacks->trimmed.items[recorded->index];

	if (!*trimmed)
		*trimmed = trim(resolver, recorded);
	if (state != STATE_UNKNOWN)
		return *trimmed;
	/* The time starts at this stack, but must not pass for time that was all spent there. */
	vec_extend(&stacks->uncertain, (size_t)recorded->index + 1);

	const struct stack **uncertain = &stacks->uncertain.items[recorded->index];

	if (!*uncertain)
		*uncertain = under_marker(resolver, state, *trimmed);
	return *uncertain;
}

void wait_stacks_free(struct wait_stacks *stacks)
{
	vec_free(&stacks->trimmed);
	vec_free(&stacks->uncertain);
}
