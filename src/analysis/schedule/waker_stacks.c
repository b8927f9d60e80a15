#include "analysis/schedule/waker_stacks.h"

#include <fnmatch.h>

enum frame_role {
	FRAME_IS_OTHER = 1,
	FRAME_WAKES,
	FRAME_WAKES_FOR_OTHER_CPU,
	FRAME_DELIVERS, /* the packets that this machine sent to itself */
	FRAME_SENDS,
	FRAME_IS_INTERRUPT,
};

static enum frame_role judge(const struct frame *frame)
{
	/* The first that matches decides. */
	static const struct {
		const char *pattern;
		enum frame_role role;
	} rules[] = {
		{ "sched_ttwu_pending*", FRAME_WAKES_FOR_OTHER_CPU },
		{ "perf_trace_*", FRAME_WAKES },
		{ "*trace*_sched_wak*", FRAME_WAKES },
		{ "try_to_wake_up*", FRAME_WAKES },
		{ "ttwu_*", FRAME_WAKES },
		{ "wake_up_*", FRAME_WAKES },
		{ "__wake_up*", FRAME_WAKES },
		{ "swake_up*", FRAME_WAKES },
		{ "*signal_wake_up*", FRAME_WAKES },
		{ "*_wake_function*", FRAME_WAKES },
		{ "pollwake*", FRAME_WAKES },
		{ "ep_poll_callback*", FRAME_WAKES },
		{ "child_wait_callback*", FRAME_WAKES },
		{ "process_backlog*", FRAME_DELIVERS },
		{ "*dev_queue_xmit*", FRAME_SENDS },
		{ "ip*_finish_output*", FRAME_SENDS },
		{ "netif_rx*", FRAME_SENDS },
		{ "*irq_exit*", FRAME_IS_INTERRUPT },
		{ "*sysvec_*", FRAME_IS_INTERRUPT },
		{ "*common_interrupt*", FRAME_IS_INTERRUPT },
		{ "el[01]*_irq*", FRAME_IS_INTERRUPT },
		{ "el[01]_interrupt*", FRAME_IS_INTERRUPT },
	};

	for (size_t i = 0; frame->level == 'k' && frame->function && i < ARRAY_SIZE(rules); i++)
		if (!fnmatch(rules[i].pattern, frame->function, 0))
			return rules[i].role;
	return FRAME_IS_OTHER;
}

static enum frame_role role_of(struct waker_stacks *stacks, const struct frame *frame)
{
	vec_extend(&stacks->by_frame, (size_t)frame->index + 1);

	uint8_t *role = &stacks->by_frame.items[frame->index];

	if (!*role)
		*role = (uint8_t)judge(frame);
	return *role;
}

enum wakeup_origin wakeup_origin_of(struct waker_stacks *stacks, struct resolver *resolver,
				    const struct sample *wakeup)
{
	struct words chain = wakeup->record.callchain;
	bool delivers = false;

	if (!chain.count || words_at(chain, 0) != PERF_CONTEXT_KERNEL)
		return ORIGIN_INTERRUPT;
	for (size_t i = 1; i < chain.count && words_at(chain, i) < PERF_CONTEXT_MAX; i++) {
		enum frame_role role = role_of(
			stacks, resolver_address(resolver, wakeup, words_at(chain, i)).frame);

		if (role == FRAME_WAKES_FOR_OTHER_CPU)
			return ORIGIN_HIDDEN;
		if (role == FRAME_IS_INTERRUPT)
			return ORIGIN_INTERRUPT;
		if (role == FRAME_SENDS && delivers)
			return ORIGIN_SENDER;
		delivers |= role == FRAME_DELIVERS;
	}
	return delivers ? ORIGIN_HIDDEN : ORIGIN_INTERRUPT;
}

const struct stack *waker_stack(struct waker_stacks *stacks, struct resolver *resolver,
				const struct stack *recorded)
{
	vec_extend(&stacks->trimmed, (size_t)recorded->index + 1);

	const struct stack **trimmed = &stacks->trimmed.items[recorded->index];
	size_t first = 0;

	if (*trimmed)
		return *trimmed;
	while (first + 1 < recorded->depth &&
	       role_of(stacks, recorded->frames[first]) == FRAME_WAKES)
		first++;
	return *trimmed = resolver_stack(resolver, recorded->frames + first,
					 recorded->depth - first, recorded->end);
}

void waker_stacks_free(struct waker_stacks *stacks)
{
	vec_free(&stacks->by_frame);
	vec_free(&stacks->trimmed);
}
