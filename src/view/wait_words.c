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

static void out_seconds(struct outbuf *out, uint64_t time)
{
	out_printf(out, "%" PRIu64 ".%09" PRIu64, (uint64_t)(time / NS_PER_SECOND),
		   (uint64_t)(time % NS_PER_SECOND));
}

void out_thread_time_options(struct outbuf *out, int32_t tid, uint64_t start, uint64_t end)
{
	out_printf(out, "--tid %" PRId32 " --time ", tid);
	out_seconds(out, start);
	out_char(out, ',');
	out_seconds(out, end);
}
