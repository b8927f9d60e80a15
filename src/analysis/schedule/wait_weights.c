/* --weight off-cpu, which weighs waits by their length, and wall, which adds the time between. */
#include "analysis/schedule/state_totals.h"
#include "analysis/weight.h"
#include "model/arguments.h"

enum {
	LABEL_STATE,
	LABEL_WAKER,
	LABEL_CAUSE,
	LABEL_SYSCALL,
	LABEL_WAITED_ON,
	LABEL_WAKER_THREAD,
	LABEL_WAKER_ARGUMENTS,
};

static const struct label labels[] = {
	[LABEL_STATE] = { "state", "State", LABEL_TEXT,
			  "why it was off the CPU, as report --sort state says" },
	[LABEL_WAKER] = { "waker", "Waker", LABEL_TEXT, "the name of the thread that woke it" },
	[LABEL_CAUSE] = { "cause", "Cause", LABEL_TEXT,
			  "what the time went to, such as CPU or disk" },
	[LABEL_SYSCALL] = { "syscall", "System Call", LABEL_TEXT, "the call that it waited in",
			    .names_function = true },
	[LABEL_WAITED_ON] = { "waited_on", "Waited On", LABEL_TEXT,
			      "the file, peer or lock that it waited on" },
	[LABEL_WAKER_THREAD] = { "waker_thread", "Waker Thread", LABEL_THREAD,
				 "the thread that woke it" },
	[LABEL_WAKER_ARGUMENTS] = { "waker_arguments", "Waker Arguments", LABEL_TEXT,
				    "the arguments of that thread's process" },
};

struct wait_weight {
	struct schedule_sink schedule;
	struct session *session;
	struct span_sink *spans;
	struct running_time running;
	struct state_totals totals;
	const char *cause_names[CAUSE_COUNT];
	bool wants_arguments;
};

static void add_reason(const struct wait_weight *self, const struct stretch *stretch,
		       union label_value *values)
{
	const struct wakeup *waker = &stretch->waker;

	values[LABEL_CAUSE].text = self->cause_names[stretch->reason.cause];
	values[LABEL_SYSCALL].text = stretch->reason.syscall;
	values[LABEL_WAITED_ON].text = stretch->reason.object;
	values[LABEL_WAKER_THREAD].thread = waker->thread;
	if (waker->thread && self->wants_arguments)
		values[LABEL_WAKER_ARGUMENTS].text =
			thread_arguments(waker->thread, waker->time ?: stretch->end);
}

static void add_span(void *weight, const struct stretch *stretch, struct resolver *resolver)
{
	struct wait_weight *self = weight;
	struct span span = {
		.thread = stretch->thread,
		.comm = stretch->comm,
		.frame = stretch->stack && self->schedule.wants_stacks ? stretch->stack->frames[0]
								       : NULL,
		.stack = self->spans->need == NEED_STACK ? stretch->stack : NULL,
		.source = stretch,
		.start = stretch->start,
		.end = stretch->end,
		.weight = stretch->length,
		.whole_length = stretch->whole_length,
		.cpu = stretch->cpu,
		.start_unobserved = stretch->start_unobserved,
		.end_unobserved = stretch->end_unobserved,
		.labels[LABEL_STATE].text = stretch->state_name,
		.labels[LABEL_WAKER].text = stretch->waker.name,
	};

	if (self->schedule.wants_reasons)
		add_reason(self, stretch, span.labels);
	state_totals_add(&self->totals, stretch);
	span_send(self->spans, &span, resolver);
}

static void add_wait(struct schedule_sink *sink, const struct stretch *stretch,
		     struct resolver *resolver)
{
	if (stretch->state != STATE_RUNNING)
		add_span(container_of(sink, struct wait_weight, schedule), stretch, resolver);
}

/* perf's off-CPU totals have no place in time. */
static void add_if_timed(struct schedule_sink *sink, const struct stretch *stretch,
			 struct resolver *resolver)
{
	if (stretch->start < stretch->end && stretch->end < OFF_CPU_TOTALS_TIME)
		add_span(container_of(sink, struct wait_weight, schedule), stretch, resolver);
}

static void add_stretch(struct schedule_sink *sink, const struct stretch *stretch,
			struct resolver *resolver)
{
	if (stretch->state == STATE_RUNNING)
		running_time_add_stretch(&container_of(sink, struct wait_weight, schedule)->running,
					 stretch, resolver);
	else
		add_span(container_of(sink, struct wait_weight, schedule), stretch, resolver);
}

static void add_sample(struct schedule_sink *sink, const struct sample *sample)
{
	running_time_add_sample(&container_of(sink, struct wait_weight, schedule)->running, sample);
}

static struct error *finish(struct schedule_sink *sink)
{
	struct wait_weight *self = container_of(sink, struct wait_weight, schedule);

	self->spans->lack = sink->sampled ? schedule_lacks_running(self->session, sink) : NULL;
	if (self->spans->lack)
		return NULL;
	running_time_finish(&self->running, self->session->resolver);
	state_totals_tell_doubts(&self->totals, self->session, sink, &self->running);
	return NULL;
}

static void free_weight(struct schedule_sink *sink)
{
	struct wait_weight *self = container_of(sink, struct wait_weight, schedule);

	running_time_free(&self->running);
	free(self);
}

static struct consumer *open_weight(struct session *session, struct span_sink *spans,
				    struct schedule_sink sink)
{
	struct wait_weight *self = xmalloc(sizeof(*self));
	unsigned wanted = ~spans->ignored_labels & ((1U << ARRAY_SIZE(labels)) - 1);

	sink.wants_stacks = spans->need >= NEED_FRAME;
	/* Which exit ended a wait depends on its reason, so every label but the state does. */
	sink.wants_reasons = sink.wants_waker_stacks || wanted & ~(1U << LABEL_STATE);
	sink.free = free_weight;
	*self = (struct wait_weight){ sink, session, spans };
	self->wants_arguments = wanted & 1U << LABEL_WAKER_ARGUMENTS && !session->hides_arguments;
	for (enum time_cause cause = 0; cause < CAUSE_COUNT; cause++)
		self->cause_names[cause] = strpool_add(session->strings, cause_name(cause));
	if (sink.finish)
		running_time_init(&self->running, session, sink.wants_stacks, add_span, self);
	return schedule_open(session, &self->schedule);
}

static struct consumer *open_off_cpu(struct session *session, const char *argument,
				     struct span_sink *spans)
{
	return open_weight(session, spans,
			   (struct schedule_sink){ .add = add_wait, .finish = finish });
}

static struct consumer *open_wall(struct session *session, const char *argument,
				  struct span_sink *spans)
{
	return open_weight(session, spans,
			   (struct schedule_sink){
				   .add = add_stretch, .sampled = add_sample, .finish = finish });
}

static struct consumer *open_waits(struct session *session, const char *argument,
				   struct span_sink *spans)
{
	return open_weight(session, spans, (struct schedule_sink){ .add = add_wait });
}

static struct consumer *open_waits_with_waker_stacks(struct session *session, const char *argument,
						     struct span_sink *spans)
{
	return open_weight(session, spans,
			   (struct schedule_sink){ .wants_waker_stacks = true, .add = add_wait });
}

static struct consumer *open_stretches(struct session *session, const char *argument,
				       struct span_sink *spans)
{
	return open_weight(session, spans, (struct schedule_sink){ .add = add_if_timed });
}

static struct error *check_off_cpu(const struct header *header, const char *argument)
{
	return schedule_check(header);
}

struct error *schedule_check_switches(const struct header *header, const char *argument)
{
	if (schedule_has_switches(header))
		return NULL;
	return error_new("%s does not show when threads ran and waited; record that with 'dwell "
			 "record --off-cpu -- COMMAND'",
			 header->name);
}

static bool is_asleep(const struct span *span)
{
	const struct stretch *stretch = span->source;

	return stretch->state == STATE_ASLEEP || stretch->state == STATE_ASLEEP_OR_RUNNABLE;
}

static const struct weight off_cpu = {
	.name = "off-cpu",
	.help = "time off the CPU, at the stack that waited",
	.unit = UNIT_NANOSECONDS,
	WEIGHT_LABELS(labels),
	.default_keys = "comm,state,own_sym",
	.has_own_views = true,
	.check = check_off_cpu,
	.may_be_idle = is_asleep,
	.open = open_off_cpu,
};
REGISTER(dwell_weights, off_cpu);

static const struct weight wall = {
	.name = "wall",
	.help = "all of a thread's time, running and waiting",
	.unit = UNIT_NANOSECONDS,
	WEIGHT_LABELS(labels),
	.default_keys = "comm,state,own_sym",
	.has_own_views = true,
	.check = schedule_check_switches,
	.may_be_idle = is_asleep,
	.open = open_wall,
};
REGISTER(dwell_weights, wall);

const struct weight every_wait = {
	.name = "waits",
	.help = "each stay of a thread off the CPU",
	.unit = UNIT_NANOSECONDS,
	WEIGHT_LABELS(labels),
	.check = check_off_cpu,
	.open = open_waits,
};

const struct weight every_wait_with_waker_stack = {
	.name = "waits",
	.unit = UNIT_NANOSECONDS,
	WEIGHT_LABELS(labels),
	.check = check_off_cpu,
	.open = open_waits_with_waker_stacks,
};

const struct weight every_timed_stretch = {
	.name = "state",
	.unit = UNIT_NANOSECONDS,
	WEIGHT_LABELS(labels),
	.check = check_off_cpu,
	.open = open_stretches,
};
