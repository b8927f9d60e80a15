#include "analysis/calls/call_time.h"

#include "analysis/calls/call_selection.h"

enum {
	LABEL_CALL,
	LABEL_OUTCOME,
};

static const struct label labels[] = {
	[LABEL_CALL] = { "call", "Call", LABEL_TEXT, "the function that was timed",
			 .names_function = true },
	[LABEL_OUTCOME] = { "outcome", "Outcome", LABEL_TEXT, "returned, or why it is unfinished" },
};

struct call_spans {
	struct timed_call_sink calls;
	struct span_sink *spans;
	struct call_selection selection;
	const char *outcomes[CALL_OUTCOME_COUNT]; /* interned */
};

static void add_call(struct timed_call_sink *sink, const struct timed_call *call,
		     struct resolver *resolver)
{
	struct call_spans *self = container_of(sink, struct call_spans, calls);
	struct span span = {
		.thread = call->thread,
		.comm = call->comm,
		.frame = self->spans->need >= NEED_FRAME ? call->stack->frames[0] : NULL,
		.stack = self->spans->need == NEED_STACK ? call->stack : NULL,
		.source = call,
		.start = call->start,
		.end = call->end,
		.weight = call->end - call->start - call->nested_time,
		.cpu = call->cpu,
		.start_unobserved = call->outcome == CALL_NO_ENTRY,
		.end_unobserved = call->outcome != CALL_RETURNED && call->outcome != CALL_NO_ENTRY,
		.labels[LABEL_CALL].text = call->function,
		.labels[LABEL_OUTCOME].text = self->outcomes[call->outcome],
	};

	if (call_selection_admits(&self->selection, call, &span))
		span_send(self->spans, &span, resolver);
}

static void free_sink(struct timed_call_sink *sink)
{
	struct call_spans *self = container_of(sink, struct call_spans, calls);

	call_selection_free(&self->selection);
	free(self);
}

static struct error *check(const struct header *header, const char *argument)
{
	return timed_calls_check(header);
}

static struct consumer *open_weight(struct session *session, const char *argument,
				    struct span_sink *spans)
{
	struct call_spans *self = xcalloc(1, sizeof(*self));

	self->calls = (struct timed_call_sink){ .wants_stacks = spans->need >= NEED_FRAME,
						.add = add_call,
						.free = free_sink };
	self->spans = spans;
	self->selection.chosen = filter_calls(session->filter);
	for (enum call_outcome i = 0; i < CALL_OUTCOME_COUNT; i++)
		self->outcomes[i] = strpool_add(session->strings, call_outcome_name(i));
	return timed_calls_open(session, &self->calls);
}

const struct weight call_time = {
	.name = "call-time",
	.help = "time in timed calls, at the stack that made them",
	.unit = UNIT_NANOSECONDS,
	WEIGHT_LABELS(labels),
	.default_keys = "comm,call,outcome",
	.check = check,
	.open = open_weight,
};
REGISTER(dwell_weights, call_time);
