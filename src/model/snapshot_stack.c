#include "model/snapshot_stack.h"

static enum stack_end end_of(const struct snapshot_record *snapshot)
{
	return snapshot->facts.user_end < STACK_END_COUNT ? snapshot->facts.user_end
							  : STACK_CUT_NO_RULE;
}

const struct stack *snapshot_user_stack(struct resolver *resolver, const struct sample *side,
					const struct snapshot_record *snapshot)
{
	if (!snapshot->user_frames.count)
		return NULL;
	return resolver_unwound_stack(resolver, side, snapshot->user_frames, end_of(snapshot));
}

snapshot_frames snapshot_kernel_frames(struct resolver *resolver,
				       const struct snapshot_record *snapshot)
{
	autofree char *text =
		xstrndup((const char *)snapshot->kernel_frames.data, snapshot->kernel_frames.size);
	snapshot_frames frames = { 0 };

	for (char *rest = text, *line; (line = strsep(&rest, "\n")) && *line;) {
		const char *function = strsep(&line, " ");

		vec_push(&frames,
			 resolver_kernel_function(resolver, function, line ?: KERNEL_NAME));
	}
	return frames;
}

const struct stack *snapshot_stack(struct resolver *resolver, const struct sample *side,
				   const struct snapshot_record *snapshot)
{
	const struct stack *user = snapshot_user_stack(resolver, side, snapshot), *whole = NULL;
	snapshot_frames frames = snapshot_kernel_frames(resolver, snapshot);

	for (size_t i = 0; user && i < user->depth; i++)
		vec_push(&frames, user->frames[i]);
	if (frames.count)
		whole = resolver_stack(resolver, frames.items, frames.count,
				       user ? user->end : end_of(snapshot));
	vec_free(&frames);
	return whole;
}
