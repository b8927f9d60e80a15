/* --weight off-cpu, which weighs waits by their length, and wall, which adds the time between. */
#include "analysis/schedule/state_totals.h"
#include "analysis/weight.h"

enum {
	LABEL_STATE,
	LABEL_WAKER,
};

static const struct label labels[] = {
	[LABEL_STATE] = { "state", "State", LABEL_TEXT,
			  "why it was off the CPU, as report --sort state says" },
	[LABEL_WAKER] = { "waker", "Waker", LABEL_TEXT, "the name of the thread that woke it" },
};

struct wait_weight {
	struct schedule_sink schedule;
	struct session *session;
	struct span_sink *spans;
	struct running_time running;
	struct state_totals totals;
};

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
		.cpu = stretch->cpu,
		.start_unobserved = stretch->start_unobserved,
		.end_unobserved = stretch->end_unobserved,
		.labels[LABEL_STATE].text = stretch->state_name,
		.labels[LABEL_WAKER].text = stretch->waker.name,
	};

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

	sink.wants_stacks = spans->need >= NEED_FRAME;
	sink.free = free_weight;
	*self = (struct wait_weight){ sink, session, spans };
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

static const struct weight off_cpu = {
	.name = "off-cpu",
	.help = "time off the CPU, at the stack that waited",
	.unit = UNIT_NANOSECONDS,
	WEIGHT_LABELS(labels),
	.default_keys = "comm,state,user_sym",
	.has_own_views = true,
	.check = check_off_cpu,
	.open = open_off_cpu,
};
REGISTER(dwell_weights, off_cpu);

static const struct weight wall = {
	.name = "wall",
	.help = "all of a thread's time, running and waiting",
	.unit = UNIT_NANOSECONDS,
	WEIGHT_LABELS(labels),
	.default_keys = "comm,state,user_sym",
	.has_own_views = true,
	.check = schedule_check_switches,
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

const struct weight every_timed_stretch = {
	.name = "state",
	.unit = UNIT_NANOSECONDS,
	WEIGHT_LABELS(labels),
	.check = check_off_cpu,
	.open = open_stretches,
};
