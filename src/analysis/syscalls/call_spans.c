#include "analysis/syscalls/call_spans.h"

#include "analysis/syscalls/syscalls.h"

static const struct label labels[] = {
	{ "syscall", "System Call", LABEL_TEXT, "its name" },
	{ "result", "Result", LABEL_NUMBER, "what it returned" },
	{ "errno", "Errno", LABEL_TEXT, "why it failed" },
	{ "file", "File", LABEL_TEXT, "what it acted on" },
};

struct call_spans {
	struct syscall_sink calls;
	struct span_sink *spans;
};

static void add_call(struct syscall_sink *sink, const struct syscall_call *call,
		     struct resolver *resolver)
{
	const struct span span = {
		.thread = call->thread,
		.comm = call->comm,
		.stack = sink->wants_stacks ? call->stack : NULL,
		.source = call,
		.start = call->start,
		.end = call->end,
		.weight = call->end - call->start,
		.cpu = call->cpu,
		.start_unobserved = call->outcome == SYSCALL_NO_ENTRY,
		.end_unobserved =
			call->outcome == SYSCALL_STILL_OPEN || call->outcome == SYSCALL_NO_EXIT,
		.labels = { { .text = call->type->name },
			    { .number = syscall_has_result(call) ? call->result : NO_NUMBER },
			    { .text = call->error ? errno_name(call->error) : NULL },
			    { .text = call->file } },
	};

	span_send(container_of(sink, struct call_spans, calls)->spans, &span, resolver);
}

static void free_sink(struct syscall_sink *sink)
{
	free(container_of(sink, struct call_spans, calls));
}

static struct error *check(const struct header *header, const char *argument)
{
	return syscalls_check(header);
}

static struct consumer *open_calls(struct session *session, const char *argument,
				   struct span_sink *spans)
{
	struct call_spans *self = xmalloc(sizeof(*self));

	*self = (struct call_spans){
		{ .wants_stacks = spans->need == NEED_STACK, .add = add_call, .free = free_sink },
		spans,
	};
	return syscalls_open(session, &self->calls);
}

const struct weight every_call = {
	.name = "syscall",
	.unit = UNIT_NANOSECONDS,
	WEIGHT_LABELS(labels),
	.check = check,
	.open = open_calls,
};
