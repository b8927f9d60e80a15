#include "analysis/schedule/running_time.h"

/* Over less than this, the delay of an interrupt would show as a higher clock rate. */
#define RATE_WINDOW (2 * NS_PER_MS)

struct cpu_sample {
	const struct stack *stack;
	const char *comm;
	uint64_t time, period;
};

struct piece {
	uint64_t start, end;
	const char *comm;
	int32_t cpu;
	uint64_t run_length; /* of the stretch that it was cut from */
};

struct runner {
	const struct thread *thread;
	const char *state_name;
	VEC(struct cpu_sample) samples; /* of the stretch that has not ended */
	VEC(struct piece) pieces;	/* since the last sample */
	uint64_t length;		/* of the pieces */
	struct cpu_sample last;
	uint64_t credit; /* what its samples stand for, and have not had */
};

static const struct stack *marker(struct session *session, const char *name)
{
	const struct frame *frame = resolver_marker(session->resolver, name);

	return resolver_stack(session->resolver, &frame, 1, STACK_WHOLE);
}

void running_time_init(struct running_time *running, struct session *session, bool wants_stacks,
		       running_callback *add, void *self)
{
	const struct event *event = schedule_cpu_event(session->header);
	bool skips_kernel = event && event->attr.exclude_kernel;

	*running = (struct running_time){
		add,
		self,
		event,
		wants_stacks,
		.skips_a_level = skips_kernel || (event && event->attr.exclude_user),
		.ns_per_count = 1,
	};
	if (!wants_stacks)
		return;
	running->not_sampled = marker(session, "[not sampled]");
	running->skipped_level =
		marker(session, skips_kernel ? "[kernel, not sampled]" : "[user, not sampled]");
}

void running_time_free(struct running_time *running)
{
	vec_each(runner, &running->runners) {
		vec_free(&runner->samples);
		vec_free(&runner->pieces);
	}
	vec_free(&running->runners);
}

bool running_time_is_estimated(const struct running_time *running)
{
	return running->skips_a_level && running->event->attr.type != PERF_TYPE_SOFTWARE;
}

static struct runner *runner_of(struct running_time *running, const struct thread *thread)
{
	vec_extend(&running->runners, (size_t)thread->index + 1);
	running->runners.items[thread->index].thread = thread;
	return &running->runners.items[thread->index];
}

void running_time_add_sample(struct running_time *running, const struct sample *sample)
{
	struct runner *runner = runner_of(running, sample->thread);

	vec_push(&runner->samples,
		 (struct cpu_sample){ running->wants_stacks ? sample->stack : NULL, sample->comm,
				      sample->record.time, sample->record.period });
}

static void add_part(const struct running_time *running, const struct runner *runner,
		     struct piece piece, const struct stack *stack, struct resolver *resolver)
{
	struct stretch part = { .thread = runner->thread,
				.comm = piece.comm,
				.state = STATE_RUNNING,
				.state_name = runner->state_name,
				.cpu = piece.cpu,
				.start = piece.start,
				.end = piece.end,
				.length = piece.end - piece.start,
				.whole_length = piece.run_length,
				.reason = { CAUSE_CPU },
				.stack = stack };

	if (part.length)
		running->add(running->self, &part, resolver);
}

static uint64_t time_stood_for(const struct running_time *running, uint64_t period)
{
	return (uint64_t)MIN((double)period * running->ns_per_count, (double)(UINT64_C(1) << 62));
}

/* Gives the pieces to a sample, which may be one that stands for no code. */
static void settle(struct running_time *running, struct runner *runner,
		   const struct cpu_sample *sample, struct resolver *resolver)
{
	uint64_t skipped = 0;

	if (running->skips_a_level) {
		runner->credit += time_stood_for(running, sample->period);
		skipped = runner->length - MIN(runner->credit, runner->length);
		runner->credit -= runner->length - skipped;
	}
	vec_each(piece, &runner->pieces) {
		uint64_t cut = piece->start + MIN(skipped, piece->end - piece->start);
		struct piece before = *piece, after = *piece;

		before.end = after.start = cut;
		before.comm = after.comm = sample->comm ?: piece->comm;
		skipped -= cut - piece->start;
		add_part(running, runner, before, running->skipped_level, resolver);
		add_part(running, runner, after, sample->stack, resolver);
	}
	runner->pieces.count = 0;
	runner->length = 0;
}

/* Cycles are counted fastest where the skipped level takes no time. */
static void learn_clock_rate(struct running_time *running, const struct runner *runner)
{
	const struct cpu_sample *first = runner->samples.items;
	double cycles = 0;

	for (size_t i = 1; i < runner->samples.count; i++) {
		const struct cpu_sample *sample = &runner->samples.items[i];

		cycles += (double)sample->period;
		if (sample->time < first->time + RATE_WINDOW)
			continue;
		if (cycles > 0)
			running->ns_per_count = MIN(running->ns_per_count,
						    (double)(sample->time - first->time) / cycles);
		first = sample;
		cycles = 0;
	}
}

static void add_piece(struct runner *runner, const struct stretch *stretch, uint64_t start,
		      uint64_t end)
{
	if (start == end)
		return;
	vec_push(&runner->pieces, (struct piece){ start, end, stretch->comm, stretch->cpu,
						  stretch->end - stretch->start });
	runner->length += end - start;
}

void running_time_add_stretch(struct running_time *running, const struct stretch *stretch,
			      struct resolver *resolver)
{
	struct runner *runner = runner_of(running, stretch->thread);
	uint64_t start = stretch->start;

	runner->state_name = stretch->state_name;
	if (running_time_is_estimated(running))
		learn_clock_rate(running, runner);
	vec_each(sample, &runner->samples) {
		uint64_t end = MIN(MAX(sample->time, start), stretch->end);

		add_piece(runner, stretch, start, end);
		settle(running, runner, sample, resolver);
		runner->last = *sample;
		start = end;
	}
	runner->samples.count = 0;
	add_piece(runner, stretch, start, stretch->end);
	if (!running->event)
		settle(running, runner, &(struct cpu_sample){ running->not_sampled }, resolver);
}

void running_time_finish(struct running_time *running, struct resolver *resolver)
{
	const struct perf_event_attr *attr = running->event ? &running->event->attr : NULL;

	vec_each(runner, &running->runners) {
		struct cpu_sample last =
			runner->samples.count ? vec_last(&runner->samples) : runner->last;

		/* Less than a period of what follows the last sample can be of the sampled level.
		 */
		if (!last.comm || running->skips_a_level)
			last = (struct cpu_sample){ running->not_sampled };
		if (attr && attr->sample_period)
			last.period = attr->freq ? (uint64_t)((double)NS_PER_SECOND /
							      (double)attr->sample_period /
							      running->ns_per_count)
						 : attr->sample_period;
		last.comm = NULL;
		settle(running, runner, &last, resolver);
	}
}
