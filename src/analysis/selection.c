#include "analysis/weight.h"
#include "model/frame_name.h"

static unsigned function_labels(const struct weight *weight)
{
	unsigned labels = 0;

	for (unsigned i = 0; i < weight->label_count; i++)
		labels |= (unsigned)weight->labels[i].names_function << i;
	return labels;
}

struct code_filter code_filter_of(const struct filter *filter, const struct weight *weight,
				  unsigned shown, unsigned labels)
{
	if (!filter_needs_frames(filter))
		return (struct code_filter){ 0 };

	/* A wait or an allocation ends in the kernel, but is known by the code that caused it. */
	bool has_all = !weight->is_per_event && !(shown & SHOWS_FRAME);
	bool has_user_frame = has_all || shown & (SHOWS_USER_FRAME | SHOWS_OWN_FRAME);

	return (struct code_filter){
		.filter = filter,
		.has_user_function = has_user_frame,
		.has_user_module = has_user_frame && !(shown & SHOWS_MODULE),
		.has_own_frame =
			shown & SHOWS_OWN_FRAME || (has_all && !(shown & SHOWS_USER_FRAME)),
		.labels = (has_all ? ALL_LABELS : labels) & function_labels(weight),
	};
}

/* Its row has code with no name under that of its file. */
static bool admits_own_function(const struct filter *filter, const struct frame *own)
{
	if (own->function) {
		/* Both are asked, so that the filter counts a match of either spelling. */
		bool is_admitted =
			frame_rank(own) &&
			filter_admits_function_name(filter, frame_readable(own)->function);

		return filter_admits_function(filter, own) || is_admitted;
	}

	scoped(outbuf_free) struct outbuf name = { 0 };

	out_frame_name(&name, own);
	return filter_admits_function_name(filter, outbuf_string(&name));
}

/* Every name is tried, so that none passes for one that matches nothing. */
bool code_filter_admits(const struct code_filter *self, struct code code)
{
	const struct filter *filter = self->filter;

	if (!filter)
		return true;

	const struct frame *user =
		self->has_user_function && code.stack ? stack_user_frame(code.stack) : NULL;
	const struct frame *own = user && self->has_own_frame ? stack_own_frame(code.stack) : NULL;
	bool matches = filter_admits_module(filter, code.frame);

	if (user && self->has_user_module)
		matches |= filter_admits_module(filter, user);
	if (own && self->has_user_module)
		matches |= filter_admits_module(filter, own);
	if (!matches)
		return false;
	matches = filter_admits_function(filter, code.frame);
	if (user)
		matches |= filter_admits_function(filter, user);
	if (own)
		matches |= admits_own_function(filter, own);
	if (code.address)
		matches |= filter_admits_address(filter, code.address);
	for (unsigned left = self->labels; left; left &= left - 1)
		matches |=
			filter_admits_function_name(filter, code.labels[__builtin_ctz(left)].text);
	return matches;
}

void selection_attach(struct span_sink *sink, const struct filter *filter)
{
	sink->selection.filter = filter;
	if (filter_needs_stacks(filter))
		sink->need = NEED_STACK;
	if (filter_needs_stacks(filter) || filter_calls(filter))
		sink->takes_sums = false;
}

struct error *selection_check_weight(const struct filter *filter, const struct weight *weight)
{
	if (weight->unit == UNIT_NANOSECONDS)
		return NULL;

	autofree char *what =
		xasprintf("the %s of the weight %s",
			  weight->is_per_event ? "samples" : "allocations", weight->name);

	return filter_refuse_lengths(filter, what);
}

static void pass_counted(struct span_sink *sink, const struct span *span, struct resolver *resolver)
{
	const struct span_selection *selection = &sink->selection;

	if (!filter_admits_cpu(selection->filter, span->cpu))
		return;
	if (filter_admits_thread(selection->filter, span->thread, span->comm) &&
	    filter_admits_length(selection->filter, span->whole_length ?: span->end - span->start,
				 span->end) &&
	    filter_admits_stack(selection->filter, span->stack) &&
	    code_filter_admits(&selection->code,
			       (struct code){ span->frame, span->stack, span->labels }))
		sink->add(sink, span, resolver);
	else if (sink->set_aside)
		sink->set_aside(sink, span, resolver);
}

static void pass_parts(struct span_sink *sink, const struct span *span, struct resolver *resolver)
{
	struct thread_window window = span_window(sink->selection.filter, span);
	struct span part = *span;
	uint64_t length = span->end - span->start;

	part.whole_length = span->whole_length ?: length;
	for (struct time_part time = { 0 };
	     window_next_part(window, span->start, span->end, &time);) {
		part.start = time.start;
		part.end = time.end;
		part.start_clipped = time.start > span->start;
		part.end_clipped = time.end < span->end;
		if (length)
			part.weight = (uint64_t)((unsigned __int128)span->weight *
						 (time.end - time.start) / length);
		pass_counted(sink, &part, resolver);
	}
}

void selection_pass(struct span_sink *sink, const struct span *span, struct resolver *resolver)
{
	uint64_t weight = span->weight;

	if (sink->selection.wants_parts) {
		pass_parts(sink, span, resolver);
		return;
	}
	if (!window_clip(span_window(sink->selection.filter, span), span->start, span->end,
			 &weight))
		return;
	if (weight == span->weight) {
		pass_counted(sink, span, resolver);
		return;
	}

	struct span clipped = *span;

	clipped.weight = weight;
	pass_counted(sink, &clipped, resolver);
}
