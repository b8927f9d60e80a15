#include "analysis/chains/idle_spans.h"

void idle_account_open(struct idle_account *self, const struct histories *histories,
		       struct span_sink *sink)
{
	*self = (struct idle_account){ idle_waits_find(histories), sink,
				       xcalloc(histories->threads.count, sizeof(bool)) };
}

void idle_account_close(struct idle_account *self)
{
	if (!self->sink->states_idle_time)
		report_idle_time(self->waits->histories->session->reporter, self->sink->idle);
	idle_waits_free(self->waits);
	free(self->is_counted);
}

struct error *idle_check_weight(const struct weight *weight, const struct session *session)
{
	if (session->idle != IDLE_HIDDEN)
		return NULL;
	if (!weight->may_be_idle && !weight->hides_idle_itself)
		return error_new(
			"--hide-idle does not go with the weight %s, which has no idle time",
			weight->name);

	struct error *lack = schedule_check_switches(session->header, NULL);

	return lack ? error_wrap(lack, "--hide-idle") : NULL;
}

/* Its weight is its length. */
struct held_span {
	uint64_t start, end, whole_length;
	const struct span *model; /* has all the rest, and is interned */
};

struct idle_sieve {
	struct consumer consumer;
	struct consumer *sources[3];
	struct span_sink input, *output;
	struct history_sink history_sink;
	const struct weight *weight;
	struct session *session;
	const struct histories *histories; /* NULL if the recording proves to lack them */
	VEC(struct held_span) held;
	struct hashset models;
	struct arena arena;
};

static bool is_model(const void *item, const void *key)
{
	const struct span *a = item, *b = key;

	return a->thread == b->thread && a->comm == b->comm && a->frame == b->frame &&
	       a->stack == b->stack && a->cpu == b->cpu &&
	       a->start_unobserved == b->start_unobserved &&
	       a->end_unobserved == b->end_unobserved &&
	       !memcmp(a->labels, b->labels, sizeof(a->labels));
}

static void hold(struct idle_sieve *self, const struct span *span)
{
	uint64_t hash = hash_bytes(span->labels, sizeof(span->labels));

	hash = hash_pointer(hash_pointer(hash_pointer(hash, span->thread), span->frame),
			    span->stack);
	hash = hash_mix(hash, (uint32_t)span->cpu);

	struct span *model = hashset_find(&self->models, hash, is_model, span);

	if (!model) {
		model = arena_copy(&self->arena, span, sizeof(*span));
		model->source = NULL;
		hashset_add(&self->models, hash, model);
	}
	vec_push(&self->held,
		 (struct held_span){ span->start, span->end, span->whole_length, model });
}

static void add_span(struct span_sink *sink, const struct span *span, struct resolver *resolver)
{
	struct idle_sieve *self = container_of(sink, struct idle_sieve, input);

	if (span->weight == span->end - span->start && self->weight->may_be_idle(span))
		hold(self, span);
	else
		span_send(self->output, span, resolver);
}

/* Whether the thread slept in that time, and only to wait for work. */
static bool only_idles(const struct idle_waits *waits, const struct held_span *span, size_t *hints)
{
	const struct histories *histories = waits->histories;
	const struct thread *thread = span->model->thread;
	bool idles = false;

	if (thread->index >= histories->threads.count || !waits->bits[thread->index])
		return false;

	const struct thread_history *history = history_of(histories, thread);
	size_t *hint = &hints[thread->index];

	*hint = history_find(history, span->start, *hint);
	for (const struct kept_stretch *stretch = &history->stretches.items[*hint];
	     stretch->start < span->end; stretch++) {
		const struct activity *activity = activity_of(histories, stretch);

		if (stretch_is_idle(waits, thread, stretch))
			idles = true;
		else if (activity->kind == ACTIVITY_OBSERVED && activity->state != STATE_RUNNING &&
			 !state_waits_for_cpu(activity->state))
			return false;
	}
	return idles;
}

static struct span span_of(const struct held_span *held)
{
	struct span span = *held->model;

	span.start = held->start;
	span.end = held->end;
	span.whole_length = held->whole_length;
	span.weight = held->end - held->start;
	return span;
}

static void release(struct idle_sieve *self)
{
	autofree size_t *hints = xcalloc(self->histories->threads.count, sizeof(size_t));
	struct idle_account account;

	idle_account_open(&account, self->histories, self->output);
	vec_each(held, &self->held) {
		struct span span = span_of(held);
		bool is_idle = only_idles(account.waits, held, hints);

		if (is_idle && self->session->idle == IDLE_HIDDEN) {
			idle_account_add(&account, span.thread, span.start, span.end, span.cpu);
			continue;
		}
		span.labels[self->weight->label_count].bits = is_idle;
		span_send(self->output, &span, self->session->resolver);
	}
	idle_account_close(&account);
}

/* A sink that only wanted them marked still gets its weight. */
static void release_unmarked(struct idle_sieve *self)
{
	vec_each(held, &self->held) {
		struct span span = span_of(held);

		span_send(self->output, &span, self->session->resolver);
	}
}

static void take_histories(struct history_sink *sink, const struct histories *histories,
			   struct error *lack)
{
	struct idle_sieve *self = container_of(sink, struct idle_sieve, history_sink);

	self->histories = lack ? NULL : histories;
	if (self->session->idle == IDLE_HIDDEN)
		self->output->lack = lack;
	else
		error_free(lack);
}

static struct error *finish(struct consumer *consumer)
{
	struct idle_sieve *self = container_of(consumer, struct idle_sieve, consumer);

	self->output->lack = error_first(self->input.lack, self->output->lack);
	self->input.lack = NULL;
	if (self->output->lack)
		return NULL;
	if (self->histories)
		release(self);
	else
		release_unmarked(self);
	vec_free(&self->held);
	return NULL;
}

static void free_sieve(struct history_sink *sink)
{
	struct idle_sieve *self = container_of(sink, struct idle_sieve, history_sink);

	error_free(self->input.lack);
	vec_free(&self->held);
	hashset_free(&self->models);
	arena_free(&self->arena);
	free(self);
}

/* The histories' consumer frees the sieve, once nobody holds it. */
static void let_go(struct consumer *consumer)
{
	struct idle_sieve *self = container_of(consumer, struct idle_sieve, consumer);

	consumer_free(self->sources[0]);
	consumer_free(self->sources[1]);
}

struct consumer *idle_sieve_open(const struct weight *weight, struct session *session,
				 const char *argument, struct span_sink *sink)
{
	bool wants_marks =
		sink->states_idle_time && !(sink->ignored_labels & 1U << weight->label_count);

	if ((session->idle != IDLE_HIDDEN && !wants_marks) || !weight->may_be_idle ||
	    !schedule_has_switches(session->header))
		return weight->open(session, argument, sink);

	struct idle_sieve *self = xmalloc(sizeof(*self));

	*self = (struct idle_sieve){
		{ needs_no_samples, .finish = finish, .free = let_go, .sources = self->sources,
		  .order = ORDER_NONE },
		.input = { sink->need, add_span, .ignored_labels = sink->ignored_labels },
		.output = sink,
		.history_sink = { take_histories, free_sieve },
		.weight = weight,
		.session = session,
	};
	self->sources[0] = weight->open(session, argument, &self->input);
	self->sources[1] = histories_open(session, &self->history_sink);
	return &self->consumer;
}
