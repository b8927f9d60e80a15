#include "analysis/annotation/stack_steps.h"

#include "model/frames.h"

static const struct frame *next_frame(struct stack_step *step)
{
	const struct stack *stack = step->entry->stack;

	while (stack && step->position < stack->depth)
		if (!stack->frames[step->position++]->is_inlined)
			return stack->frames[step->position - 1];
	return NULL;
}

/* A call that never returns can end a function, and its return address is then not in it. */
static const struct frame *frame_of_call(const struct frame *frame)
{
	if (!frame->binary || (frame->symbol && frame->address != frame->symbol->start))
		return frame;

	const struct frame *before = frame_beside(frame, frame->address - 1);

	return before->symbol && before->symbol->end == frame->address ? before : frame;
}

bool stack_step_next(struct stack_step *step)
{
	const struct frame *inner = step->frame, *frame = next_frame(step);

	step->inner = inner;
	if (!inner) {
		/* A precise event's own address is better than its chain's first. */
		step->frame = step->entry->frame ?: frame;
		step->kind = STEP_LEAF;
	} else if (frame && (frame->level != inner->level || (!inner->binary && inner->function))) {
		step->frame = frame;
		step->kind = STEP_STOPPED;
	} else {
		step->frame = frame ? frame_of_call(frame) : NULL;
		step->kind = STEP_CALLER;
	}
	return step->frame;
}
