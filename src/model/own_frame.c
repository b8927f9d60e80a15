#include "model/own_frame.h"

#include <stdatomic.h>

#include "model/frames.h"
#include "model/runtime_names.h"

/* A template that is instantiated with a lambda has no qualified name, so its file must tell. */
static bool is_inlined_runtime(const struct frame *frame)
{
	const char *file = frame->is_inlined ? frame_source_file(frame) : NULL;

	return file && is_runtime_source(file);
}

static enum frame_origin find_origin(const struct frame *frame)
{
	if (frame->level != '.' && frame->level != 'u')
		return ORIGIN_KERNEL;
	if (!frame->binary)
		return frame->function ? ORIGIN_MARKER : ORIGIN_UNMAPPED;
	if (frame->binary->identity.kind == BINARY_OTHER)
		return ORIGIN_UNMAPPED;
	if (frame->binary->identity.kind == BINARY_VDSO || is_runtime_module(frame->module) ||
	    (frame->function && is_runtime_function(frame->function)) || is_inlined_runtime(frame))
		return ORIGIN_RUNTIME;
	return ORIGIN_OWN;
}

enum frame_origin frame_origin(const struct frame *frame)
{
	_Atomic uint8_t *known = &((struct frame *)frame)->origin;
	enum frame_origin origin = atomic_load_explicit(known, memory_order_relaxed);

	if (unlikely(!origin)) {
		origin = find_origin(frame);
		atomic_store_explicit(known, (uint8_t)origin, memory_order_relaxed);
	}
	return origin;
}

bool frame_is_telling(const struct frame *frame, enum script_rank rank)
{
	if (rank)
		return frame_rank(frame) == rank;
	return frame->function && frame_origin(frame) == ORIGIN_OWN;
}

const struct frame *stack_user_frame(const struct stack *stack)
{
	const struct frame *in_kernel = NULL;

	for (uint32_t i = 0; i < stack->depth && !stack->frames[i]->is_hand_over; i++) {
		const struct frame *frame = stack->frames[i];

		if (frame->level == 'k')
			in_kernel = in_kernel ?: frame;
		else if (!frame->is_inlined && (frame->binary || !frame->function))
			return frame;
	}
	return in_kernel ?: stack->depth ? stack->frames[0] : NULL;
}

/* Of the runtime's frames that the first `depth` hold, the outermost that says what is going on. */
static const struct frame *called_runtime(const struct stack *stack, uint32_t depth)
{
	const struct frame *internal = NULL;

	while (depth--) {
		const struct frame *frame = stack->frames[depth];

		if (frame_origin(frame) != ORIGIN_RUNTIME || !frame->function ||
		    is_start_function(frame->function))
			continue;
		if (*frame->function != '_' && !frame->is_inlined)
			return frame;
		internal = internal ?: frame;
	}
	return internal;
}

const struct frame *stack_own_frame(const struct stack *stack)
{
	enum script_rank rank = leading_rank(stack->frames, stack->depth);
	uint32_t depth = 0, nameless = UINT32_MAX;

	for (; depth < stack->depth && !stack->frames[depth]->is_hand_over; depth++) {
		if (frame_is_telling(stack->frames[depth], rank))
			return stack->frames[depth];
		if (!rank && frame_origin(stack->frames[depth]) == ORIGIN_OWN)
			nameless = MIN(nameless, depth);
	}
	return called_runtime(stack, MIN(nameless, depth))
		       ?: nameless < depth ? stack->frames[nameless]
					   : stack_user_frame(stack);
}
