#include "analysis/chains/chain_spans.h"

const struct label chain_labels[CHAIN_LABEL_COUNT] = {
	[CHAIN_STATE] = { "state", "State", LABEL_TEXT, "what the last thread was doing" },
	[CHAIN_CAUSE] = { "cause", "Cause", LABEL_TEXT,
			  "what the time went to, such as CPU or disk" },
	[CHAIN_SYSCALL] = { "syscall", "System Call", LABEL_TEXT, "the call that it waited in",
			    .names_function = true },
	[CHAIN_WAITED_ON] = { "waited_on", "Waited On", LABEL_TEXT,
			      "the file, peer or lock that it waited on" },
	[CHAIN_WAKER] = { "waker", "Waker", LABEL_TEXT,
			  "the name of the last thread of the chain" },
	[CHAIN_WAKER_THREAD] = { "waker_thread", "Waker Thread", LABEL_THREAD, "that thread" },
	[CHAIN_WAKER_ARGUMENTS] = { "waker_arguments", "Waker Arguments", LABEL_TEXT,
				    "the arguments of its process" },
	[CHAIN_FIRST_WAITED_ON] = { "first_waited_on", "First Waited On", LABEL_TEXT,
				    "what the first thread of the chain waited on" },
};

void chain_spans_init(struct chain_spans *self, const struct histories *histories,
		      struct span_sink *sink)
{
	struct session *session = histories->session;

	*self = (struct chain_spans){
		histories,
		sink,
		session->resolver,
		.unknown_waker = strpool_add(session->strings, "[unknown]"),
		.leaves = xcalloc(histories->activities.count, sizeof(void *)),
		.hints = xcalloc(histories->threads.count, sizeof(size_t)),
	};
	for (enum time_cause cause = 0; cause < CAUSE_COUNT; cause++)
		self->cause_names[cause] = strpool_add(session->strings, cause_name(cause));
}

void chain_spans_free(struct chain_spans *self)
{
	free(self->leaves);
	free(self->hints);
}

/* NULL if the activity is itself the answer. */
static const char *why_it_stops(const struct chain_spans *self, const struct activity *activity)
{
	if (activity->kind != ACTIVITY_OBSERVED)
		return activity->kind == ACTIVITY_EXITED ? EXITING_NAME : UNOBSERVED_NAME;
	/* A loss has its own frame. */
	if (activity->state == STATE_UNKNOWN || activity->waker_name != self->unknown_waker)
		return NULL;
	if (needs_no_waker(activity))
		return NULL;
	return activity->end_unobserved ? NOT_WOKEN_NAME : WAKER_UNOBSERVED_NAME;
}

const struct stack *chain_spans_new_leaf(struct chain_spans *self, const struct activity *activity)
{
	const struct stack *stack = activity->stack;
	const char *reason = why_it_stops(self, activity);

	if (reason || !stack || !stack->depth) {
		size_t depth = stack ? stack->depth : 0;
		autofree const struct frame **frames =
			xreallocarray(NULL, depth + 1, sizeof(void *));

		frames[0] = resolver_marker(self->resolver, reason ?: UNOBSERVED_NAME);
		for (size_t i = 0; i < depth; i++)
			frames[i + 1] = stack->frames[i];
		stack = resolver_stack(self->resolver, frames, depth + 1,
				       stack ? stack->end : STACK_WHOLE);
	}
	return self->leaves[activity->index] = stack;
}
