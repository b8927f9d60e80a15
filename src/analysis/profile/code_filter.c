#include "analysis/profile/code_filter.h"

struct code_filter code_filter_of(const struct filter *filter, const struct weight *weight,
				  unsigned shown, unsigned labels)
{
	if (!filter_needs_frames(filter))
		return (struct code_filter){ 0 };

	/* A wait or an allocation ends in the kernel, but is known by the code that caused it. */
	bool has_all = !weight->is_per_event && !(shown & SHOWS_FRAME);
	bool has_user_frame = has_all || shown & SHOWS_USER_FRAME;

	return (struct code_filter){
		.filter = filter,
		.has_user_function = has_user_frame,
		.has_user_module = has_user_frame && !(shown & SHOWS_MODULE),
		.labels = (has_all ? weight->labels : labels) & FUNCTION_LABELS,
	};
}

const struct frame *stack_user_frame(const struct stack *stack)
{
	for (uint32_t i = 0; i < stack->depth; i++)
		if (stack->frames[i]->level != 'k' && !stack->frames[i]->is_inlined)
			return stack->frames[i];
	return stack->depth ? stack->frames[0] : NULL;
}

/* Every name is tried, so that none passes for one that matches nothing. */
bool code_filter_admits(const struct code_filter *self, struct code code)
{
	const struct filter *filter = self->filter;

	if (!filter)
		return true;

	const struct frame *user =
		self->has_user_function && code.stack ? stack_user_frame(code.stack) : NULL;
	bool matches = filter_admits_module(filter, code.frame);

	if (user && self->has_user_module)
		matches |= filter_admits_module(filter, user);
	if (!matches)
		return false;
	matches = filter_admits_function(filter, code.frame);
	if (user)
		matches |= filter_admits_function(filter, user);
	if (code.address)
		matches |= filter_admits_address(filter, code.address);
	for (unsigned left = self->labels; left; left &= left - 1)
		matches |= filter_admits_function_name(filter, code.labels[__builtin_ctz(left)]);
	return matches;
}
