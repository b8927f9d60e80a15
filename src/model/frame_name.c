#include "model/frame_name.h"

#include "model/frames.h"
#include "symbols/function_bounds.h"

static const struct symbol *nameless_function(const struct frame *frame)
{
	return frame->binary && !frame->symbol && !frame->function
		       ? binary_nameless_function(frame->binary, frame->address)
		       : NULL;
}

const struct frame *frame_at_nameless_start(const struct frame *frame)
{
	const struct symbol *function = nameless_function(frame);
	const struct frame *first = function ? frame_beside(frame, function->start) : frame;

	return first->function ? frame : first;
}

void out_frame_name(struct outbuf *out, const struct frame *frame)
{
	const struct symbol *function = nameless_function(frame);

	if (function)
		out_printf(out, "[%s+%#" PRIx64 "]", frame->module, function->start);
	else if (frame->function || *frame->module == '[')
		out_text(out, frame->function ?: frame->module);
	else
		out_printf(out, "[%s]", frame->module);
}

void out_distinct_frame_name(struct outbuf *out, const struct frame *frame)
{
	if (frame->function)
		out_text(out, frame_distinct_name(frame));
	else
		out_frame_name(out, frame);
}
