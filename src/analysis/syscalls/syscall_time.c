/* --weight syscall-time: each system call weighs its length, at the user's stack that made it. */
#include "analysis/chains/wait_places.h"
#include "analysis/syscalls/syscall_labels.h"
#include "analysis/weight.h"

enum {
	LABEL_SYSCALL,
	LABEL_ERRNO,
	LABEL_FILE,
};

static const struct label labels[] = {
	[LABEL_SYSCALL] = { "syscall", "System Call", LABEL_TEXT, "its name",
			    .names_function = true },
	[LABEL_ERRNO] = { "errno", "Errno", LABEL_TEXT, "why it failed" },
	[LABEL_FILE] = { "file", "File", LABEL_TEXT, "what it acted on" },
};

struct syscall_time {
	struct syscall_sink calls;
	struct session *session;
	struct span_sink *spans;
	VEC(const struct stack *) markers; /* by type, for calls that have no stack */
	struct syscall_labels labels;
	uint64_t unpaired;
	struct syscall_time **by_worker; /* each NULL until it is used */
};

/* With no stack, the only address in a sample is the tracepoint's own: "[read]" says more. */
static const struct stack *marker_of(struct syscall_time *self, const struct syscall_type *type,
				     struct resolver *resolver)
{
	vec_extend(&self->markers, (size_t)type->index + 1);

	const struct stack **marker = &self->markers.items[type->index];

	if (unlikely(!*marker)) {
		autofree char *name = xasprintf("[%s]", type->name);
		const struct frame *frame = resolver_marker(resolver, name);

		*marker = resolver_stack(resolver, &frame, 1, STACK_WHOLE);
	}
	return *marker;
}

static void add_call(struct syscall_sink *sink, const struct syscall_call *call,
		     struct resolver *resolver)
{
	struct syscall_time *self = container_of(sink, struct syscall_time, calls);

	if (!syscall_has_length(call)) {
		self->unpaired += syscall_is_gap(call);
		return;
	}

	struct span span = {
		.thread = call->thread,
		.comm = call->comm,
		.start = call->start,
		.end = call->end,
		.weight = call->end - call->start,
		.cpu = call->cpu,
		.end_unobserved = call->outcome == SYSCALL_STILL_OPEN,
		.labels[LABEL_SYSCALL].text = call->type->name,
		.labels[LABEL_ERRNO].text = syscall_error_label(&self->labels, call),
		.labels[LABEL_FILE].text = syscall_file_label(&self->labels, call),
	};

	if (self->spans->need >= NEED_FRAME) {
		const struct stack *stack = call->stack ?: marker_of(self, call->type, resolver);

		span.frame = stack->frames[0];
		span.stack = self->spans->need == NEED_STACK ? stack : NULL;
	}
	span_send(self->spans, &span, resolver);
}

static struct syscall_sink *for_batch(struct syscall_sink *sink, const struct batch *batch)
{
	const struct syscall_time *self = container_of(sink, struct syscall_time, calls);
	struct syscall_time **own = &self->by_worker[batch->worker];

	if (unlikely(!*own))
		*own = xmemdup(&(struct syscall_time){ { .add = add_call },
						       self->session,
						       .labels = { self->session->strings } },
			       sizeof(*self));
	(*own)->spans = self->spans->for_batch(self->spans, batch);
	return &(*own)->calls;
}

static struct error *finish(struct syscall_sink *sink)
{
	struct syscall_time *self = container_of(sink, struct syscall_time, calls);

	for (unsigned i = 0; i < self->session->workers; i++)
		self->unpaired += self->by_worker[i] ? self->by_worker[i]->unpaired : 0;
	if (self->unpaired)
		report_warning(self->session->reporter,
			       "left out, as only one end was recorded: %" PRIu64 " of the system "
			       "calls; 'dwell trace -s' lists them",
			       self->unpaired);
	return NULL;
}

static void free_one(struct syscall_time *self)
{
	if (!self)
		return;
	free(self->by_worker);
	vec_free(&self->markers);
	syscall_labels_free(&self->labels);
	free(self);
}

static void free_sink(struct syscall_sink *sink)
{
	struct syscall_time *self = container_of(sink, struct syscall_time, calls);

	for (unsigned i = 0; i < self->session->workers; i++)
		free_one(self->by_worker[i]);
	free_one(self);
}

static struct error *check(const struct header *header, const char *argument)
{
	TRY(syscalls_check(header));
	if (!syscalls_have_both_ends(header))
		return error_new("%s holds only one end of each system call; record both with "
				 "'dwell trace record -g -- COMMAND'",
				 header->name);
	return NULL;
}

static struct consumer *open_weight(struct session *session, const char *argument,
				    struct span_sink *spans)
{
	struct syscall_time *self = xcalloc(1, sizeof(*self));

	self->calls = (struct syscall_sink){ .wants_stacks = spans->need >= NEED_FRAME,
					     .add = add_call,
					     .for_batch = spans->for_batch ? for_batch : NULL,
					     .finish = finish,
					     .free = free_sink };
	self->session = session;
	self->spans = spans;
	self->labels.strings = session->strings;
	self->by_worker = xcalloc(session->workers, sizeof(struct syscall_time *));
	return syscalls_open(session, &self->calls);
}

static bool may_be_idle(const struct span *span)
{
	return place_kind_of_call(span->labels[LABEL_SYSCALL].text) != PLACE_NONE;
}

static const struct weight syscall_time = {
	.name = "syscall-time",
	.help = "time in system calls, at the stack that made them",
	.unit = UNIT_NANOSECONDS,
	WEIGHT_LABELS(labels),
	.default_keys = "comm,syscall,file",
	.has_own_views = true,
	.check = check,
	.may_be_idle = may_be_idle,
	.open = open_weight,
};
REGISTER(dwell_weights, syscall_time);
