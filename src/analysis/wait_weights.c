/* --weight off-cpu, which weighs waits by their length, and wall, which adds the time between. */
#include "analysis/schedule.h"
#include "analysis/weight.h"

/* A CPU sample that is waiting for its share of its thread's running time. */
struct held_sample {
	const struct stack *stack;
	const char *comm;
	uint64_t time, period;
	int32_t cpu;
};

struct runner {
	const struct thread *thread;
	VEC(struct held_sample) samples;
	/* The newest sample that has its share. It also gets whatever is left over in the end. */
	struct held_sample last;
	uint64_t last_share;
	uint64_t unshared; /* from stretches with no sample, which a later sample stands for */
	VEC(struct span) unsampled; /* its stretches so far, in case no sample ever comes */
};

struct wait_weight {
	struct schedule_sink schedule;
	struct session *session;
	struct span_sink *spans;
	const char *running;
	const struct stack *not_sampled; /* NULL unless stacks are wanted */
	VEC(struct runner) runners;	 /* by thread */
	uint64_t total, unknown;
};

static void add_span(struct wait_weight *self, struct span *span, struct resolver *resolver)
{
	span->frame = span->stack ? span->stack->frames[0] : NULL;
	if (self->spans->need < NEED_STACK)
		span->stack = NULL;
	self->total += span->weight;
	self->spans->add(self->spans, span, resolver);
}

static void add_wait(struct schedule_sink *sink, const struct stretch *stretch,
		     struct resolver *resolver)
{
	struct wait_weight *self = (struct wait_weight *)sink;
	struct span span = {
		.thread = stretch->thread,
		.comm = stretch->comm,
		.stack = stretch->stack,
		.start = stretch->start,
		.end = stretch->end,
		.weight = stretch->length,
		.cpu = stretch->cpu,
		.start_unobserved = stretch->start_unobserved,
		.end_unobserved = stretch->end_unobserved,
		.labels[LABEL_STATE] = stretch->state_name,
		.labels[LABEL_WAKER] = stretch->waker,
	};

	if (stretch->state == STATE_UNKNOWN)
		self->unknown += stretch->length;
	if (stretch->state != STATE_RUNNING)
		add_span(self, &span, resolver);
}

static struct runner *runner_of(struct wait_weight *self, const struct thread *thread)
{
	vec_extend(&self->runners, (size_t)thread->index + 1);
	self->runners.items[thread->index].thread = thread;
	return &self->runners.items[thread->index];
}

static void hold_sample(struct schedule_sink *sink, const struct sample *sample)
{
	const struct record *record = &sample->record;
	struct runner *runner = runner_of((struct wait_weight *)sink, sample->thread);

	vec_push(&runner->samples,
		 (struct held_sample){ sink->wants_stacks ? sample->stack : NULL, sample->comm,
				       record->time, MAX(record->period, 1), record->cpu });
}

static void release_last(struct wait_weight *self, struct runner *runner, struct resolver *resolver)
{
	struct span span = {
		.thread = runner->thread,
		.comm = runner->last.comm,
		.stack = runner->last.stack,
		.start = runner->last.time,
		.end = runner->last.time,
		.weight = runner->last_share,
		.cpu = runner->last.cpu,
		.labels[LABEL_STATE] = self->running,
	};

	if (span.weight)
		add_span(self, &span, resolver);
	runner->last_share = 0;
}

static void share_out(struct wait_weight *self, struct runner *runner, struct resolver *resolver)
{
	unsigned __int128 periods = 0;

	vec_each(sample, &runner->samples)
		periods += sample->period;
	vec_each(sample, &runner->samples) {
		release_last(self, runner, resolver);
		runner->last = *sample;

		unsigned __int128 product = (unsigned __int128)runner->unshared * sample->period;

		/* NOLINTNEXTLINE(*DivideZero): every held sample has a period of at least 1. */
		runner->last_share = (uint64_t)(product / periods);
		runner->unshared -= runner->last_share;
		periods -= sample->period;
	}
	runner->samples.count = 0;
}

/* With no samples to stand for it, running time stays when it was, for --time and timelines. */
static struct span unsampled_span(const struct wait_weight *self, const struct stretch *stretch)
{
	return (struct span){
		.thread = stretch->thread,
		.comm = stretch->comm,
		.stack = self->not_sampled,
		.start = stretch->start,
		.end = stretch->end,
		.weight = stretch->length,
		.cpu = stretch->cpu,
		.labels[LABEL_STATE] = self->running,
	};
}

static void add_stretch(struct schedule_sink *sink, const struct stretch *stretch,
			struct resolver *resolver)
{
	struct wait_weight *self = (struct wait_weight *)sink;

	if (stretch->state != STATE_RUNNING) {
		add_wait(sink, stretch, resolver);
		return;
	}

	struct runner *runner = runner_of(self, stretch->thread);

	runner->unshared += stretch->length;
	share_out(self, runner, resolver);
	if (runner->last.period)
		vec_free(&runner->unsampled);
	else if (stretch->length)
		vec_push(&runner->unsampled, unsampled_span(self, stretch));
}

static void add_unsampled(struct schedule_sink *sink, const struct stretch *stretch,
			  struct resolver *resolver)
{
	struct wait_weight *self = (struct wait_weight *)sink;
	struct span span = unsampled_span(self, stretch);

	if (stretch->state != STATE_RUNNING)
		add_wait(sink, stretch, resolver);
	else if (span.weight)
		add_span(self, &span, resolver);
}

static struct error *finish(struct schedule_sink *sink)
{
	struct wait_weight *self = (struct wait_weight *)sink;
	struct resolver *resolver = self->session->resolver;

	vec_each(runner, &self->runners) {
		share_out(self, runner, resolver);
		if (runner->last.period) {
			runner->last_share += runner->unshared;
			release_last(self, runner, resolver);
		} else {
			vec_each(span, &runner->unsampled)
				add_span(self, span, resolver);
		}
	}
	if (self->unknown > self->total / 100)
		report_warning(self->session->reporter,
			       "%.1f%% of the time is shown as [waiting or running], because %s",
			       100 * (double)self->unknown / (double)self->total,
			       self->session->quality.lost
				       ? "events were lost during it"
				       : "the threads' return to a CPU was not recorded; 'dwell "
					 "record --off-cpu' records it");
	return NULL;
}

static void free_weight(struct schedule_sink *sink)
{
	struct wait_weight *self = (struct wait_weight *)sink;

	vec_each(runner, &self->runners) {
		vec_free(&runner->samples);
		vec_free(&runner->unsampled);
	}
	vec_free(&self->runners);
	free(self);
}

static struct consumer *open_weight(struct session *session, struct span_sink *spans,
				    struct schedule_sink sink)
{
	struct wait_weight *self = xmalloc(sizeof(*self));
	const struct frame *marker = resolver_marker(session->resolver, "[not sampled]");

	sink.wants_stacks = spans->need >= NEED_FRAME;
	sink.finish = finish;
	sink.free = free_weight;
	*self = (struct wait_weight){ sink, session, spans,
				      strpool_add(session->strings, "running") };
	if (sink.wants_stacks)
		self->not_sampled = resolver_stack(session->resolver, &marker, 1, STACK_WHOLE);
	return schedule_open(session, &self->schedule);
}

static struct consumer *open_off_cpu(struct session *session, const char *argument,
				     struct span_sink *spans)
{
	return open_weight(session, spans, (struct schedule_sink){ .add = add_wait });
}

static struct consumer *open_wall(struct session *session, const char *argument,
				  struct span_sink *spans)
{
	bool is_sampled = schedule_has_cpu_samples(session->header);

	return open_weight(session, spans,
			   (struct schedule_sink){ .add = is_sampled ? add_stretch : add_unsampled,
						   .sampled = hold_sample });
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
	.labels = 1 << LABEL_STATE | 1 << LABEL_WAKER,
	.check = check_off_cpu,
	.open = open_off_cpu,
};
REGISTER(dwell_weights, off_cpu);

static const struct weight wall = {
	.name = "wall",
	.help = "all of a thread's time, running and waiting",
	.unit = UNIT_NANOSECONDS,
	.labels = 1 << LABEL_STATE | 1 << LABEL_WAKER,
	.check = check_wall,
	.open = open_wall,
};
REGISTER(dwell_weights, wall);
