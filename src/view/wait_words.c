#include "view/wait_words.h"

#include "analysis/chains/chain_spans.h"
#include "model/own_frame.h"

const char *wait_other_ending(const struct activity *activity)
{
	if (activity->waker || !activity->waker_name)
		return NULL;
	if (activity->end_unobserved)
		return "nothing, before the recording ended";
	if (!strcmp(activity->waker_name, "[interrupt]"))
		return "an interrupt";
	if (strcmp(activity->waker_name, "[unknown]") != 0)
		return activity->waker_name;
	return needs_no_waker(activity) ? NULL : "something that was not recorded";
}

const char *own_function_name(const struct stack *stack)
{
	const struct frame *own = stack && stack->depth ? stack_own_frame(stack) : NULL;

	return own && own->function && own->level != 'k' ? frame_brief(own)->function : NULL;
}
