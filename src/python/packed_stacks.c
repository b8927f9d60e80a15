#include "python/packed_stacks.h"

#include "model/frame_name.h"

typedef VEC(uint32_t) numbers_by_frame; /* from 1 */

void packed_stacks_free(struct packed_stacks *packed)
{
	vec_free(&packed->stacks);
	vec_free(&packed->ends);
}

uint32_t packed_stacks_add(struct packed_stacks *packed, const struct stack *stack)
{
	if (!stack || !stack->depth)
		return 0;
	vec_extend(&packed->ends, (size_t)stack->index + 1);
	if (!packed->ends.items[stack->index]) {
		vec_push(&packed->stacks, stack);
		packed->ends.items[stack->index] = packed->call_count += stack->depth;
	}
	return packed->ends.items[stack->index] - stack->depth;
}

static bool list_frame(struct pass *pass, const struct frame *frame, PyObject *frames,
		       PyObject *names)
{
	scoped(outbuf_free) struct outbuf name = { 0 };

	out_frame_name(&name, frame);
	return append_new(frames, Py_XNewRef(frame_object(pass, frame))) &&
	       append_new(names, python_string(outbuf_string(&name)));
}

static bool number_frames(const struct packed_stacks *packed, struct pass *pass,
			  numbers_by_frame *numbers, PyObject *frames, PyObject *names)
{
	vec_each(stack, &packed->stacks)
		for (uint32_t i = 0; i < (*stack)->depth; i++) {
			const struct frame *frame = (*stack)->frames[i];

			vec_extend(numbers, (size_t)frame->index + 1);
			if (numbers->items[frame->index])
				continue;
			if (!list_frame(pass, frame, frames, names))
				return false;
			numbers->items[frame->index] = (uint32_t)PyList_GET_SIZE(frames);
		}
	return true;
}

static PyObject *new_calls(const struct packed_stacks *packed, const uint32_t *numbers,
			   bool is_wide)
{
	size_t width = is_wide ? sizeof(uint32_t) : sizeof(uint16_t), at = 0;
	PyObject *bytes = PyBytes_FromStringAndSize(NULL, (Py_ssize_t)(packed->call_count * width));

	if (!bytes)
		return NULL;

	void *calls = PyBytes_AS_STRING(bytes);

	vec_each(stack, &packed->stacks)
		for (uint32_t i = 0; i < (*stack)->depth; i++) {
			uint32_t number = numbers[(*stack)->frames[i]->index] - 1;

			if (is_wide)
				((uint32_t *)calls)[at++] = number;
			else
				((uint16_t *)calls)[at++] = (uint16_t)number;
		}
	return bytes;
}

PyObject *packed_stacks_object(const struct packed_stacks *packed, struct pass *pass)
{
	owned PyObject *frames = PyList_New(0);
	owned PyObject *names = PyList_New(0);
	numbers_by_frame numbers = { 0 };
	PyObject *stacks = NULL;

	if (frames && names && number_frames(packed, pass, &numbers, frames, names)) {
		bool is_wide = PyList_GET_SIZE(frames) > UINT16_MAX;

		stacks = named_tuple(pass, "Stacks",
				     Py_BuildValue("OONs", frames, names,
						   new_calls(packed, numbers.items, is_wide),
						   is_wide ? "I" : "H"));
	}
	vec_free(&numbers);
	return stacks;
}
