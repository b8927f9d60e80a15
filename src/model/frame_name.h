/* The one spelling of a frame, wherever perf's formats do not fix another. */
#pragma once

#include "base/outbuf.h"
#include "model/frame.h"

/* Unescaped. Code with no name goes by its file, in brackets, so that its addresses add up. */
static inline void out_frame_name(struct outbuf *out, const struct frame *frame)
{
	bool needs_brackets = !frame->function && *frame->module != '[';

	out_text(out, needs_brackets ? "[" : "");
	out_text(out, frame->function ?: frame->module);
	out_text(out, needs_brackets ? "]" : "");
}
