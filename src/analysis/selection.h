/*
 * The one stage between weights and sinks. An analysis sees all, as it needs both ends of a span;
 * a sink sees what the user chose. --time, --cpu and the choice of calls decide what counts at all,
 * and cut a span's weight to its time inside; the others only set a span aside from what is shown.
 * The stage keeps no state, so it runs on whichever threads the weight does.
 */
#pragma once

#include "analysis/span.h"
#include "model/own_frame.h"
#include "model/thread_window.h"

struct span_sink;
struct resolver;
struct weight;

/* What the keys of a table show of a span's code. Other views have none of these. */
enum shown_code {
	SHOWS_FRAME = 1 << 0, /* a key describes one frame */
	SHOWS_MODULE = 1 << 1,
	SHOWS_USER_FRAME = 1 << 2,
	SHOWS_OWN_FRAME = 1 << 3,
};

/* --dsos and --symbols match whichever of a span's names its row shows: these, and its frame. */
struct code_filter {
	const struct filter *filter; /* NULL if neither is given */
	bool has_user_function, has_user_module;
	bool has_own_frame; /* it counts wherever the user frame does */
	unsigned labels;    /* a bit for each of the weight's that is matched */
};

/* All zeros selects everything. */
struct span_selection {
	const struct filter *filter; /* set by weight_open() */
	struct code_filter code;     /* zero to take spans whatever their code */
	bool wants_parts; /* each part that its window leaves is a span, with times of its own */
};

/* For weight_open(). The sink's need grows to what the filter looks at. */
void selection_attach(struct span_sink *sink, const struct filter *filter);
/* For a view of one weight: fails if the filter asks for what its spans lack. */
struct error *selection_check_weight(const struct filter *filter, const struct weight *weight);

/* The time in which a span counts. */
static inline struct thread_window span_window(const struct filter *filter, const struct span *span)
{
	return span->is_chosen_call ? (struct thread_window){ filter }
				    : window_of(filter, span->thread);
}

/* For span_send(), when there is a filter. */
void selection_pass(struct span_sink *sink, const struct span *span, struct resolver *resolver);

/* `shown` is of SHOWS_*, and `labels` has a bit for each of the weight's that is a key. */
struct code_filter code_filter_of(const struct filter *filter, const struct weight *weight,
				  unsigned shown, unsigned labels);

struct code {
	const struct frame *frame;
	const struct stack *stack; /* needed with `has_user_function` */
	const union label_value *labels;
	uint64_t address; /* another that a nameless frame goes by; or 0 */
};

bool code_filter_admits(const struct code_filter *filter, struct code code);
