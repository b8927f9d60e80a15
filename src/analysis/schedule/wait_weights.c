/* --weight off-cpu, which weighs waits by their length, and wall, which adds the time between. */
#include "analysis/recording_scope.h"
#include "analysis/schedule/running_time.h"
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
	uint64_t total, by_state[STATE_COUNT];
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
		.labels[LABEL_WAKER].text = stretch->waker,
	};

	self->total += stretch->length;
	self->by_state[stretch->state] += stretch->length;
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

static const char *why_unknown(const struct session *session)
{
	if (scope_leaves_out_cpus(session->header))
		return "threads may have run on CPUs that -C left out";
	if (session->quality.lost || session->quality.lost_side_records)
		return "events were lost during it";
	return "the threads' return to a CPU was not recorded; 'dwell record --off-cpu' records it";
}

static const char *why_wakeups_are_missing(const struct wait_weight *self)
{
	if (scope_leaves_out_cpus(self->session->header))
		return "they were on CPUs that -C left out";
	if (self->schedule.has_readings)
		return "threads ended too soon after them; 'dwell record --off-cpu -a' records "
		       "them all";
	return "'dwell record --off-cpu' tells sleep from waiting for a CPU";
}

static void tell_doubts(const struct wait_weight *self)
{
	const struct session *session = self->session;
	uint64_t unknown = self->by_state[STATE_UNKNOWN];
	uint64_t unsplit =
		self->by_state[STATE_ASLEEP_OR_RUNNABLE] + self->by_state[STATE_ON_IO_OR_RUNNABLE];

	if (unknown > self->total / 100)
		report_warning(session->reporter,
			       "%.1f%% of the time is shown as [waiting or running], because %s",
			       percent_of(unknown, self->total), why_unknown(session));
	if (unsplit > self->total / 20)
		report_warning(session->reporter,
			       "%.1f%% of the time is in waits that may have been runnable, since "
			       "their wake-ups were not recorded: %s",
			       percent_of(unsplit, self->total), why_wakeups_are_missing(self));
	if (self->by_state[STATE_RUNNING] && running_time_is_estimated(&self->running))
		report_warning(
			session->reporter,
			"%s leaves out some running time, and how much is estimated from the "
			"highest clock rate that was seen; -e cpu-clock measures it",
			self->running.event->name);
}

static struct error *finish(struct schedule_sink *sink)
{
	struct wait_weight *self = container_of(sink, struct wait_weight, schedule);

	if (sink->sampled && sink->has_only_waits) {
		self->spans->lack =
			error_new("%s was rewritten by inject, and has kept its waits but not the "
				  "time between; use the original",
				  self->session->header->name);
		return NULL;
	}
	running_time_finish(&self->running, self->session->resolver);
	tell_doubts(self);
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

static struct error *check_wall(const struct header *header, const char *argument)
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
	.check = check_wall,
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
