/*
 * --weight lock-time: each wait for a lock weighs its time, less that of the waits within it, at
 * the stack that asked for the lock. A span's `source` is its struct lock_wait.
 */
#include "analysis/locks/lock_waits.h"
#include "analysis/weight.h"

enum {
	LABEL_LOCK,
	LABEL_LOCK_ADDRESS,
	LABEL_LOCK_TYPE,
	LABEL_CALLER,
	LABEL_RELEASER,
	LABEL_RELEASED_BY,
};

static const struct label labels[] = {
	[LABEL_LOCK] = { "lock", "Lock", LABEL_TEXT, "its variable, or else its address" },
	[LABEL_LOCK_ADDRESS] = { "lock_address", "Lock Address", LABEL_ADDRESS, "where it lies" },
	[LABEL_LOCK_TYPE] = { "lock_type", "Lock Type", LABEL_TEXT, "such as spinlock or rwsem:W" },
	[LABEL_CALLER] = { "caller", "Caller", LABEL_TEXT, "the code that asked for it",
			   .names_function = true },
	[LABEL_RELEASER] = { "releaser", "Releaser", LABEL_THREAD,
			     "of a program's lock, the thread that ended the wait" },
	[LABEL_RELEASED_BY] = { "released_by", "Released By", LABEL_TEXT, "the code that did so",
				.names_function = true },
};

struct lock_weight {
	struct lock_sink waits;
	struct span_sink *spans;
	struct strpool *strings;
	struct intmap addresses; /* as interned text */
};

static const char *lock_text(struct lock_weight *self, const struct lock_wait *wait)
{
	const char *text = wait->name ?: intmap_get(&self->addresses, wait->address);

	if (unlikely(!text)) {
		text = lock_call_name(self->strings, (struct call){ .ip = wait->address });
		intmap_put(&self->addresses, wait->address, (void *)text);
	}
	return text;
}

static void add_wait(struct lock_sink *sink, const struct lock_wait *wait,
		     struct resolver *resolver)
{
	struct lock_weight *self = container_of(sink, struct lock_weight, waits);
	struct span span = lock_wait_span(wait);

	if (!span.frame)
		span.frame = resolver_marker(resolver, "[unknown]");
	if (!sink->wants_stacks)
		span.stack = NULL;
	else if (!span.stack || !span.stack->depth)
		span.stack = resolver_stack(resolver, &span.frame, 1, STACK_WHOLE);
	span.labels[LABEL_LOCK].text = lock_text(self, wait);
	span.labels[LABEL_LOCK_ADDRESS].address = wait->address;
	span.labels[LABEL_LOCK_TYPE].text = wait->type;
	span.labels[LABEL_CALLER].text = wait->caller_name;
	span.labels[LABEL_RELEASER].thread = wait->releaser;
	span.labels[LABEL_RELEASED_BY].text = wait->releaser_caller_name;
	span_send(self->spans, &span, resolver);
}

static void free_sink(struct lock_sink *sink)
{
	struct lock_weight *self = container_of(sink, struct lock_weight, waits);

	intmap_free(&self->addresses);
	free(self);
}

static struct consumer *open_weight(struct session *session, const char *argument,
				    struct span_sink *spans)
{
	struct lock_weight *self = xcalloc(1, sizeof(*self));

	self->waits = (struct lock_sink){
		.wants_stacks = spans->need == NEED_STACK,
		.ignores_names = spans->ignored_labels >> LABEL_LOCK & 1,
		.add = add_wait,
		.free = free_sink,
	};
	self->spans = spans;
	self->strings = session->strings;
	return lock_waits_open(session, &self->waits);
}

static struct error *check(const struct header *header, const char *argument)
{
	return lock_waits_check(header);
}

static bool may_be_idle(const struct span *span)
{
	return !strcmp(span->labels[LABEL_LOCK_TYPE].text, UNKNOWN_FUTEX_TYPE);
}

static const struct weight lock_time = {
	.name = "lock-time",
	.help = "time that threads waited for locks, the kernel's and programs'",
	.unit = UNIT_NANOSECONDS,
	WEIGHT_LABELS(labels),
	.default_keys = "comm,lock,lock_type,caller",
	.check = check,
	.may_be_idle = may_be_idle,
	.open = open_weight,
};
REGISTER(dwell_weights, lock_time);
