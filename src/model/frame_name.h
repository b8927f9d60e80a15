/* The one spelling of a frame, wherever perf's formats do not fix another. */
#pragma once

#include "base/outbuf.h"
#include "model/frame.h"

/*
 * Unescaped. Code with no name is in brackets, and its addresses add up: by function, as in
 * [postgres+0x327000], or by file where the function's start is not known.
 */
void out_frame_name(struct outbuf *out, const struct frame *frame);
/* The same with frame_distinct_name(), so for after a pass. */
void out_distinct_frame_name(struct outbuf *out, const struct frame *frame);
/* The frame's function, told from its namesakes among all frames so far; see namesakes.h. */
const char *frame_distinct_name(const struct frame *frame);
/* Of nameless code, the frame at its function's start if that is known. Otherwise itself. */
const struct frame *frame_at_nameless_start(const struct frame *frame);
