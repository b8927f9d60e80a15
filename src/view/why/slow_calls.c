#include "view/why/slow_calls.h"

#include "analysis/calls/percentile.h"
#include "analysis/syscalls/latency.h"
#include "base/bisect.h"

enum {
	LEAST_TAIL_FACTOR = 2
};

struct divided_call {
	uint64_t start, end, goroutine;
	const struct thread *thread;
	size_t outlaster; /* 1 + the place of its thread's last earlier call to end later; or 0 */
	bool is_nested, changed_threads, is_open;
};

static uint64_t length_of(const struct divided_call *call)
{
	return call->end - call->start;
}

static void add_call(struct timed_call_sink *sink, const struct timed_call *call,
		     struct resolver *resolver)
{
	struct call_divider *self = container_of(sink, struct call_divider, sink);
	const struct filter *filter = self->session->filter;

	if (call->function != self->result->function || !filter_admits_time(filter, call->start) ||
	    !filter_admits_time(filter, call->end) ||
	    !filter_admits_thread(filter, call->thread, call->comm))
		return;
	if (call->outcome == CALL_RETURNED) {
		vec_push(&self->calls,
			 (struct divided_call){ call->start, call->end, call->goroutine,
						call->thread, .is_nested = call->depth,
						.changed_threads =
							call->end_tid != call->thread->tid });
		return;
	}
	if (call->outcome == CALL_STILL_OPEN && !call->goroutine &&
	    call->end - call->start > self->longest_open.end - self->longest_open.start)
		self->longest_open = *call;
	self->result->unfinished++;
	self->result->longest_unfinished =
		MAX(self->result->longest_unfinished, call->end - call->start);
}

static int compare_places(const void *left, const void *right)
{
	const struct divided_call *a = left, *b = right;

	return ORDER(a->thread->index, b->thread->index) ?:
		       ORDER(a->start, b->start) ?: ORDER(b->end, a->end);
}

static uint64_t stack_owner(const struct divided_call *call)
{
	return call->goroutine ?: call->thread->index;
}

static int compare_nesting(const void *left, const void *right)
{
	const struct divided_call *a = left, *b = right;

	return ORDER(stack_owner(a), stack_owner(b)) ?:
		       ORDER(a->start, b->start) ?: ORDER(b->end, a->end);
}

static int compare_lengths(const void *left, const void *right)
{
	return ORDER(length_of(left), length_of(right)) ?: compare_places(right, left);
}

/* One stays if no call around it returned. */
static void drop_nested(struct call_divider *self)
{
	size_t count = 0;

	vec_sort(&self->calls, compare_nesting);
	vec_each(call, &self->calls) {
		const struct divided_call *outer = count ? &self->calls.items[count - 1] : NULL;

		if (!call->is_nested || !outer || stack_owner(outer) != stack_owner(call) ||
		    outer->end < call->end)
			self->calls.items[count++] = *call;
	}
	self->result->nested = self->calls.count - count;
	self->calls.count = count;
}

/* The roundest number from `low` on that is below `high`. */
static uint64_t round_between(uint64_t low, uint64_t high)
{
	for (uint64_t unit = NS_PER_SECOND; unit > 1; unit /= 10)
		if ((low / unit + 1) * unit < high)
			return (low / unit + 1) * unit;
	return low;
}

/* The lengths are sorted. */
static uint64_t find_limit(const struct call_divider *self, const uint64_t *lengths)
{
	size_t count = self->calls.count, first_slow = count - 1;

	if (self->limit)
		return call_limit_length(*self->limit, lengths, count);

	uint64_t least_slow = lengths[count - MAX(count / 100, 1)];

	while (first_slow && lengths[first_slow - 1] >= least_slow)
		first_slow--;
	return round_between(first_slow ? lengths[first_slow - 1] : 0, least_slow);
}

static enum tail_verdict judge_tail(const struct why_calls *calls)
{
	if (!calls->slow_count)
		return TAIL_NONE_SLOW;
	if (!calls->has_limit && calls->count < 100)
		return TAIL_TOO_FEW_CALLS;
	return calls->slow_mean < LEAST_TAIL_FACTOR * calls->typical_mean ? TAIL_FLAT : TAIL_LONG;
}

static void describe_calls(struct call_divider *self)
{
	struct why_calls *result = self->result;
	struct latency latency = { 0 };
	autofree uint64_t *lengths = xreallocarray(NULL, self->calls.count, sizeof(*lengths));
	uint64_t slow_time = 0;

	vec_sort(&self->calls, compare_lengths);
	vec_each(call, &self->calls) {
		lengths[latency.count] = length_of(call);
		latency_add(&latency, length_of(call));
	}
	result->count = latency.count;
	result->p50 = exact_percentile(50, lengths, latency.count);
	result->p99 = exact_percentile(99, lengths, latency.count);
	result->max = latency.max;
	latency_histogram(&latency, result->histogram);
	result->has_limit = self->limit;
	result->limit = find_limit(self, lengths);
	for (size_t i = self->calls.count;
	     i-- && length_of(&self->calls.items[i]) > result->limit;) {
		const struct divided_call *call = &self->calls.items[i];

		slow_time += length_of(call);
		result->slow_count++;
		result->slow_changed_threads += call->changed_threads;
		if (result->worst_count < MOST_WORST_CALLS)
			result->worst[result->worst_count++] =
				(struct why_call){ call->thread->tid, call->start, call->end };
	}
	result->slow_mean = slow_time / MAX(result->slow_count, 1);
	result->typical_mean =
		(latency.total - slow_time) / MAX(result->count - result->slow_count, 1);
	result->verdict = judge_tail(result);
	latency_free(&latency);
}

/* A call that is stuck is the worst of all, though it has no duration to compare. */
static void add_stuck_call(struct call_divider *self)
{
	const struct timed_call *call = &self->longest_open;
	struct why_calls *result = self->result;

	if (call->end - call->start <= MAX(result->max, result->limit))
		return;
	result->worst_count = MIN(result->worst_count + 1, MOST_WORST_CALLS);
	memmove(result->worst + 1, result->worst,
		(result->worst_count - 1) * sizeof(*result->worst));
	result->worst[0] = (struct why_call){ call->thread->tid, call->start, call->end, true };
	vec_push(&self->calls, (struct divided_call){ call->start, call->end,
						      .thread = call->thread, .is_open = true });
}

static struct error *finish(struct timed_call_sink *sink)
{
	struct call_divider *self = container_of(sink, struct call_divider, sink);

	drop_nested(self);
	if (self->calls.count)
		describe_calls(self);
	add_stuck_call(self);
	vec_sort(&self->calls, compare_places);

	struct divided_call *calls = self->calls.items;

	for (size_t i = 1; i < self->calls.count; i++) {
		size_t next = calls[i - 1].thread == calls[i].thread ? i : 0;

		while (next && calls[next - 1].end <= calls[i].end)
			next = calls[next - 1].outlaster;
		calls[i].outlaster = next;
	}
	return NULL;
}

/* How many calls come before the span's end, by thread and start. */
static size_t count_before(const struct call_divider *self, const struct span *span)
{
	const struct divided_call *calls = self->calls.items;

	return bisect(i, 0, self->calls.count,
		      (ORDER(calls[i].thread->index, span->thread->index)
			       ?: ORDER(calls[i].start, span->end)) < 0);
}

static void add_overlap(struct call_divider *self, const struct profile_entry *entry,
			const struct span *span, uint64_t weight, const struct divided_call *call)
{
	const struct filter *filter = self->session->filter;
	uint64_t whole = filter_overlap(filter, span->start, span->end);
	uint64_t inside =
		filter_overlap(filter, MAX(span->start, call->start), MIN(span->end, call->end));
	uint64_t time = (uint64_t)((unsigned __int128)weight * inside / MAX(whole, 1));

	vec_extend(&self->times, (size_t)entry->index + 1);

	struct time_in_calls *times = &self->times.items[entry->index];

	for (size_t i = 0; i < self->result->worst_count; i++)
		if (self->result->worst[i].start == call->start &&
		    self->result->worst[i].tid == call->thread->tid)
			times->worst[i] += time;
	if (call->is_open)
		return;
	if (length_of(call) <= self->result->limit) {
		times->typical += time;
		return;
	}
	times->slow += time;
	times->sampled_later += span->end > call->end ? time : 0;
}

/* Calls on one thread overlap where they are of coroutines. */
static void add_span(struct span_observer *observer, size_t tally,
		     const struct profile_entry *entry, const struct span *span, uint64_t weight)
{
	struct call_divider *self = container_of(observer, struct call_divider, observer);

	for (size_t next = entry ? count_before(self, span) : 0; next;) {
		const struct divided_call *call = &self->calls.items[next - 1];

		if (call->thread != span->thread)
			break;
		if (call->end > span->start && !call->changed_threads)
			add_overlap(self, entry, span, weight, call);
		next = call->end > span->start ? next - 1 : call->outlaster;
	}
}

void call_divider_open(struct call_divider *self, struct session *session,
		       const struct call_limit *limit, struct why_calls *result)
{
	*self = (struct call_divider){ { add_span },
				       .sink = { .add = add_call, .finish = finish },
				       .session = session,
				       .limit = limit,
				       .result = result };
	self->consumer = timed_calls_open(session, &self->sink);
}

void call_divider_free(struct call_divider *self)
{
	if (self->consumer)
		consumer_free(self->consumer);
	vec_free(&self->calls);
	vec_free(&self->times);
}
