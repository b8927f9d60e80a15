/*
 * --weight wait-chain: as wall, but each wait that a thread ended gives way to what that thread did
 * during the wait, and so on down. Every span is the first waiter's, so a thread's add up to its
 * life. A wait for work may be set aside, but only as a first wait: a waker's is followed.
 */
#include "analysis/chains/chain_stacks.h"
#include "analysis/chains/deep_sums.h"
#include "analysis/chains/history_order.h"
#include "analysis/chains/idle_spans.h"
#include "analysis/chains/stays.h"

struct wait_chain {
	struct history_sink histories;
	struct span_sink *sink;
	struct chain_spans spans;
	struct chain_stacks stacks;
	struct deep_sums deep;
	struct idle_account idle; /* zero unless idle time is hidden */
	struct stay stay;
	bool hides_arguments;
	struct span span; /* what all the parts of the first waiter's stretch have in common */
};

static void send_part(struct wait_chain *self, const struct chain_link *link,
		      struct chain_ending last, uint64_t start, uint64_t end, uint64_t weight)
{
	struct span *span = &self->span;

	span->start = start;
	span->end = end;
	span->weight = weight;
	chain_spans_describe(&self->spans, span, last.activity,
			     chain_end(&self->stacks, link, last.activity));
	span->labels[CHAIN_WAKER].text = link ? last.activity->comm : NULL;
	span->labels[CHAIN_WAKER_THREAD].thread = link ? last.thread : NULL;
	span->labels[CHAIN_WAKER_ARGUMENTS].text =
		link && !self->hides_arguments ? last.activity->arguments : NULL;
	span_send(self->sink, span, self->spans.resolver);
}

/* It recurses only as deep as hand-overs are shown. */
static void follow(struct wait_chain *self, const struct chain_link *before,
		   const struct kept_stretch *wait, uint64_t start, uint64_t end)
{
	const struct histories *histories = self->spans.histories;
	const struct activity *waiting = activity_of(histories, wait);
	const struct chain_link *link = chain_extend(&self->stacks, before, waiting);

	if (unlikely(link->is_elided)) {
		deep_sums_of(&self->deep, wait, start, end);
		vec_each(sum, &self->deep.sums)
			send_part(self, link, self->deep.endings.items[sum->ending], start, end,
				  sum->time);
		return;
	}
	for (const struct kept_stretch *stretch =
		     chain_spans_find(&self->spans, waiting->waker, start);
	     start < end; stretch++) {
		const struct activity *activity = activity_of(histories, stretch);
		uint64_t until = MIN(stretch[1].start, end);

		if (chain_goes_on(activity, stretch, wait[1].start))
			follow(self, link, stretch, start, until);
		else
			send_part(self, link, (struct chain_ending){ activity, waiting->waker },
				  start, until, until - start);
		start = until;
	}
}

static void weigh_stretch(struct wait_chain *self, const struct thread *thread,
			  const struct kept_stretch *stretch, const struct activity *activity)
{
	const struct filter *filter = self->sink->selection.filter;
	uint64_t start = stretch->start, end = stretch[1].start;
	struct span *span = &self->span;

	span->thread = thread;
	span->comm = activity->comm;
	span->cpu = stretch->cpu;
	span->whole_length = filter && filter_needs_lengths(filter)
				     ? stay_length(&self->stay, self->spans.histories, stretch)
				     : end - start;
	span->start_unobserved = activity->start_unobserved;
	span->end_unobserved = activity->end_unobserved;
	span->labels[CHAIN_FIRST_WAITED_ON].text = activity->reason.object;
	if (!activity->waker || (filter && !filter_admits_thread(filter, thread, activity->comm))) {
		send_part(self, NULL, (struct chain_ending){ activity }, start, end, end - start);
	} else if (!filter) {
		follow(self, NULL, stretch, start, end);
	} else {
		/* Cut here, since a deep sum is not spread as evenly as the selection takes it to
		 * be. */
		struct thread_window window = window_of(filter, thread);

		for (struct time_part part = { 0 }; window_next_part(window, start, end, &part);)
			if (part.start < part.end)
				follow(self, NULL, stretch, part.start, part.end);
	}
}

static void weigh_stretches(void *weight, const struct thread *thread,
			    const struct kept_stretch *stretch, const struct kept_stretch *end)
{
	struct wait_chain *self = weight;

	for (; stretch < end; stretch++) {
		const struct activity *activity = activity_of(self->spans.histories, stretch);

		if (self->idle.waits && stretch_is_idle(self->idle.waits, thread, stretch))
			idle_account_add(&self->idle, thread, stretch->start, stretch[1].start,
					 stretch->cpu);
		else if (activity->kind == ACTIVITY_OBSERVED)
			weigh_stretch(self, thread, stretch, activity);
	}
}

/* Weighs only the stretches that reach into a chosen call. */
static void weigh_stretches_in_calls(void *weight, const struct thread *thread,
				     const struct kept_stretch *stretch,
				     const struct kept_stretch *end)
{
	struct wait_chain *self = weight;
	const interval_row *calls = window_of(self->sink->selection.filter, thread).calls;

	for (size_t at = interval_row_find(calls, stretch->start);
	     at < calls->count && stretch < end; at++) {
		while (stretch < end && stretch[1].start <= calls->items[at].start)
			stretch++;

		const struct kept_stretch *first = stretch;

		while (stretch < end && stretch->start < calls->items[at].end)
			stretch++;
		weigh_stretches(self, thread, first, stretch);
	}
}

static bool hides_idle(const struct session *session, const struct span_sink *sink)
{
	return session->idle == IDLE_UNCHOSEN ? sink->states_idle_time
					      : session->idle == IDLE_HIDDEN;
}

static void finish(struct history_sink *sink, const struct histories *histories, struct error *lack)
{
	struct wait_chain *self = container_of(sink, struct wait_chain, histories);

	self->sink->lack = lack;
	if (lack)
		return;
	chain_spans_init(&self->spans, histories, self->sink);
	self->hides_arguments = histories->session->hides_arguments;
	self->stacks.spans = self->deep.spans = &self->spans;
	self->deep.keeps_threads = !(self->sink->ignored_labels & 1U << CHAIN_WAKER_THREAD);
	if (hides_idle(histories->session, self->sink))
		idle_account_open(&self->idle, histories, self->sink);
	histories_visit(histories,
			filter_calls(self->sink->selection.filter) ? weigh_stretches_in_calls
								   : weigh_stretches,
			self);
	if (self->idle.waits)
		idle_account_close(&self->idle);
	deep_sums_free(&self->deep);
	chain_stacks_free(&self->stacks);
	chain_spans_free(&self->spans);
}

static void free_weight(struct history_sink *sink)
{
	free(container_of(sink, struct wait_chain, histories));
}

static struct consumer *open_chain(struct session *session, const char *argument,
				   struct span_sink *spans)
{
	struct wait_chain *self = xmalloc(sizeof(*self));

	*self = (struct wait_chain){ { finish, free_weight }, spans };
	return histories_open(session, &self->histories);
}

static const struct weight wait_chain = {
	.name = "wait-chain",
	.help = "a thread's time, with each wait replaced by what its waker did",
	.unit = UNIT_NANOSECONDS,
	WEIGHT_LABELS(chain_labels),
	.default_keys = "comm,waker,cause,waited_on,own_sym",
	.looks_back = true,
	.check = schedule_check_switches,
	.hides_idle_itself = true,
	.open = open_chain,
};
REGISTER(dwell_weights, wait_chain);
