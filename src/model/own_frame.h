/*
 * Which frame of a stack a person knows it by. Each looks only at the last thread's frames, those
 * inside the innermost hand-over. What a frame is, is decided once. Any thread may ask.
 */
#pragma once

#include "model/script_frames.h"

enum frame_origin {
	ORIGIN_MARKER = 1, /* it stands for no code */
	ORIGIN_KERNEL,
	ORIGIN_RUNTIME,	 /* the C library or a language's, even if linked in or inlined */
	ORIGIN_UNMAPPED, /* an address in no binary */
	ORIGIN_OWN,	 /* the program, and any other library */
};

enum frame_origin frame_origin(const struct frame *frame);
/* Whether it is a named function of the program's, in a stack whose leading_rank() is `rank`. */
bool frame_is_telling(const struct frame *frame, enum script_rank rank);

/* The innermost function outside the kernel, or else the innermost. NULL for an empty stack. */
const struct frame *stack_user_frame(const struct stack *stack);
/*
 * The innermost telling frame, so a script's comes before any native one. Failing that, the
 * runtime's function that the program called, such as nanosleep; its own code with no name; or
 * stack_user_frame().
 */
const struct frame *stack_own_frame(const struct stack *stack);
