#include "analysis/calls/timed_calls.h"

#include "analysis/calls/call_steps.h"
#include "analysis/shared.h"
#include "format/losses.h"

enum {
	HELD_CALLS = 8192,
	MOST_CALLS_SEARCHED = 1024,
	MOST_CPUS = 8192,
	/* In less, a thread cannot leave its CPU, make calls on another and come back. */
	SHORTEST_ROUND_TRIP = 20 * 1000,
};

enum {
	TAG_THREAD,
	TAG_COMM,
	TAG_STACK,
};

struct call_timing {
	struct consumer consumer;
	struct session *session;
	struct timed_call_sink *sinks;
	struct resolver *resolver; /* of the thread that is consuming */
	struct call_steps *steps;
	struct call_pairing *pairing;
	string_list functions;
	VEC(uint64_t) last_samples; /* their times, by CPU */
	uint64_t lost_told;
	struct paired_call *held; /* a ring */
	uint64_t held_count;	  /* ever */
};

static const char analysis_key;

static const struct stack *stack_of_frame(struct resolver *resolver, const struct frame *frame)
{
	return resolver_stack(resolver, &frame, 1, STACK_WHOLE);
}

static void send_call(struct call_timing *timing, const struct paired_call *paired)
{
	const struct call_step *entry = &paired->entry;
	struct timed_call call = { .function = timing->functions.items[entry->function],
				   .function_index = entry->function,
				   .outcome = paired->outcome,
				   .thread = entry->tags[TAG_THREAD],
				   .comm = entry->tags[TAG_COMM],
				   .cpu = entry->cpu,
				   .end_tid = paired->end_tid,
				   .goroutine = entry->goroutine,
				   .start = paired->start,
				   .end = paired->end,
				   .nested_time = paired->nested_time,
				   .depth = paired->depth,
				   .stack = entry->tags[TAG_STACK] };

	if (!call.stack && timing->consumer.work)
		call.stack = stack_of_frame(timing->resolver,
					    resolver_marker(timing->resolver, call.function));
	sink_each(sink, timing->sinks)
		sink->add(sink, &call, timing->resolver);
}

static void doubt_call(struct paired_call *call, enum call_outcome outcome)
{
	call->outcome = outcome;
	call->end = call->start;
	call->nested_time = 0;
}

/* `age` is 1 for the latest. NULL unless that call lay where `exit` does. */
static struct paired_call *held_at_place(struct call_timing *timing, uint64_t age,
					 const struct call_step *exit)
{
	struct paired_call *call = &timing->held[(timing->held_count - age) % HELD_CALLS];
	const struct call_step *entry = &call->entry;

	return entry->pid == exit->pid && entry->tid == exit->tid &&
			       entry->function == exit->function &&
			       entry->stack_pointer == exit->stack_pointer
		       ? call
		       : NULL;
}

/*
 * A return too many shows that a call which seemed unwound was only suspended, as where coroutines
 * take turns on one stack. Each return since then may have been paired with another's entry.
 */
static void doubt_overlapping_calls(struct call_timing *timing, const struct call_step *exit)
{
	uint64_t oldest = 1;

	for (;; oldest++) {
		if (oldest > MIN(timing->held_count, MOST_CALLS_SEARCHED))
			return;

		const struct paired_call *call = held_at_place(timing, oldest, exit);

		if (call && call->outcome == CALL_UNWOUND)
			break;
		if (call && call->outcome == CALL_LOST)
			return;
	}
	for (uint64_t age = 1; age < oldest; age++) {
		struct paired_call *call = held_at_place(timing, age, exit);

		if (call && call->outcome == CALL_RETURNED)
			doubt_call(call, CALL_UNWOUND);
	}
}

static void hold_call(void *context, const struct paired_call *call)
{
	struct call_timing *timing = context;
	struct paired_call *place = &timing->held[timing->held_count % HELD_CALLS];

	if (call->outcome == CALL_NO_ENTRY && call->entry.kind == STEP_RETURN &&
	    !call->entry.goroutine && !timing->lost_told)
		doubt_overlapping_calls(timing, &call->entry);
	if (timing->held_count++ >= HELD_CALLS)
		send_call(timing, place);
	*place = *call;
}

static uint64_t last_sample_on(const struct call_timing *timing, int32_t cpu)
{
	return (size_t)cpu < timing->last_samples.count ? timing->last_samples.items[cpu] : 0;
}

/*
 * A CPU tells of its loss only with its next record. Meanwhile a thread may have lost a return and
 * the next entry there, and gone on elsewhere: two calls have then been paired as one.
 */
static void doubt_calls_across(struct call_timing *timing, const struct record *loss)
{
	uint64_t since = last_sample_on(timing, loss->cpu);

	timing->lost_told += record_lost_count(loss);
	for (size_t i = 0; i < MIN(timing->held_count, HELD_CALLS); i++) {
		struct paired_call *call = &timing->held[i];

		if (call->outcome != CALL_NO_ENTRY && call->end > since &&
		    (call->entry.cpu == loss->cpu ||
		     call->end - call->start >= SHORTEST_ROUND_TRIP))
			doubt_call(call, CALL_LOST);
	}
}

/* A ring that is still full at the end never tells. It is one that has been silent since. */
static void doubt_calls_at_end(struct call_timing *timing)
{
	call_pairing_lose(timing->pairing, timing->session->quality.last_time);
	for (size_t i = 0; i < MIN(timing->held_count, HELD_CALLS); i++) {
		struct paired_call *call = &timing->held[i];

		if (call->end > last_sample_on(timing, call->entry.cpu))
			doubt_call(call, CALL_LOST);
	}
}

static bool starts_call(const struct call_timing *timing, const struct record *record)
{
	return record->type == PERF_RECORD_SAMPLE &&
	       call_steps_starts(timing->steps, record->event);
}

/*
 * At its entry a function has no frame yet, so a walk of frame pointers may skip its caller.
 * `chain` is room for a mended copy.
 */
static const struct stack *entry_stack(const struct call_timing *timing, struct resolver *resolver,
				       const struct sample *entry, struct outbuf *chain)
{
	struct words recorded = entry->record.callchain;
	uint64_t caller = call_steps_return_address(timing->steps, &entry->record);
	size_t leaf = chain_user_leaf(recorded);

	if (!caller || leaf == recorded.count ||
	    event_has(entry->record.event, PERF_SAMPLE_STACK_USER) ||
	    (leaf + 1 < recorded.count && words_at(recorded, leaf + 1) == caller))
		return resolver_user_stack(resolver, entry);

	struct sample mended = *entry;

	chain->size = 0;
	for (size_t i = 0; i < recorded.count; i++) {
		uint64_t address = words_at(recorded, i);

		out_bytes(chain, &address, sizeof(address));
		if (i == leaf)
			out_bytes(chain, &caller, sizeof(caller));
	}
	mended.record.callchain =
		(struct words){ .data = (const uint8_t *)chain->data, .count = recorded.count + 1 };
	return resolver_user_stack(resolver, &mended);
}

/* Leaves a stack in `out` for each entry. */
static struct error *find_stacks(struct consumer *consumer, const struct batch *batch,
				 struct outbuf *out)
{
	const struct call_timing *timing = container_of(consumer, struct call_timing, consumer);
	scoped(outbuf_free) struct outbuf chain = { 0 };

	batch_each(at, batch) {
		if (!starts_call(timing, &at->record))
			continue;

		const void *stack = entry_stack(timing, batch->resolver, at, &chain);

		if (!stack && record_cpumode(&at->record) == PERF_RECORD_MISC_USER)
			stack = stack_of_frame(batch->resolver,
					       resolver_ip(batch->resolver, at).frame);
		out_bytes(out, &stack, sizeof(stack));
	}
	return NULL;
}

static struct error *consume(struct consumer *consumer, const struct batch *batch,
			     struct outbuf *out)
{
	struct call_timing *timing = container_of(consumer, struct call_timing, consumer);
	const void *const *stacks = (const void *const *)out->data;

	timing->resolver = batch->resolver;
	batch_each(at, batch) {
		const struct record *record = &at->record;
		const void *tags[] = {
			[TAG_THREAD] = at->thread,
			[TAG_COMM] = at->comm,
			[TAG_STACK] =
				consumer->work && starts_call(timing, record) ? *stacks++ : NULL,
		};

		if (record->type == PERF_RECORD_SAMPLE && (size_t)record->cpu < MOST_CPUS) {
			vec_extend(&timing->last_samples, (size_t)record->cpu + 1);
			timing->last_samples.items[record->cpu] = record->time;
		} else if (record->type == PERF_RECORD_LOST && !loss_spares_samples(record)) {
			doubt_calls_across(timing, record);
		}
		call_steps_feed_tagged(timing->steps, timing->pairing, record, tags);
	}
	return NULL;
}

static bool wants_record(struct consumer *consumer, uint32_t type)
{
	return type == PERF_RECORD_LOST || type == PERF_RECORD_READ || type == PERF_RECORD_COMM ||
	       type == PERF_RECORD_FORK || type == PERF_RECORD_EXIT;
}

static struct error *finish(struct consumer *consumer)
{
	struct call_timing *timing = container_of(consumer, struct call_timing, consumer);
	const struct quality *quality = &timing->session->quality;

	timing->resolver = timing->session->resolver;
	if (quality->lost > timing->lost_told)
		doubt_calls_at_end(timing);
	call_pairing_finish(timing->pairing, call_steps_end(timing->steps, quality->last_time));
	for (uint64_t i = timing->held_count - MIN(timing->held_count, HELD_CALLS);
	     i < timing->held_count; i++)
		send_call(timing, &timing->held[i % HELD_CALLS]);
	return sinks_finish(timing->sinks);
}

static void free_timing(struct consumer *consumer)
{
	struct call_timing *timing = container_of(consumer, struct call_timing, consumer);

	analysis_withdraw(timing->session, &analysis_key);
	sinks_free(timing->sinks);
	call_pairing_free(timing->pairing);
	call_steps_free(timing->steps);
	vec_free(&timing->functions);
	vec_free(&timing->last_samples);
	free(timing->held);
	free(timing);
}

struct error *timed_calls_check(const struct header *header)
{
	struct call_steps *steps = call_steps_open(header);
	size_t count = call_steps_functions(steps)->count;

	call_steps_free(steps);
	if (count)
		return NULL;
	return error_new("%s holds no timed calls; record some with 'dwell record --calls FUNCTION "
			 "-- COMMAND'",
			 header->name);
}

string_list timed_functions(struct session *session)
{
	struct call_steps *steps = call_steps_open(session->header);
	string_list names = { 0 };

	vec_each(name, call_steps_functions(steps))
		vec_push(&names, strpool_add(session->strings, *name));
	call_steps_free(steps);
	return names;
}

static struct consumer *new_timing(struct session *session)
{
	struct call_timing *timing = xcalloc(1, sizeof(*timing));

	timing->consumer = (struct consumer){ .needs = needs_every_sample,
					      .wants_record = wants_record,
					      .consume = consume,
					      .finish = finish,
					      .free = free_timing };
	timing->session = session;
	timing->steps = call_steps_open(session->header);
	timing->pairing = call_pairing_new(hold_call, timing);
	timing->functions = timed_functions(session);
	timing->held = xcalloc(HELD_CALLS, sizeof(*timing->held));
	analysis_share(session, &analysis_key, &timing->consumer);
	return &timing->consumer;
}

struct consumer *timed_calls_open(struct session *session, struct timed_call_sink *sink)
{
	struct consumer *consumer = analysis_join(session, &analysis_key) ?: new_timing(session);

	sinks_append(&container_of(consumer, struct call_timing, consumer)->sinks, sink);
	if (sink->wants_stacks) {
		consumer->work = find_stacks;
		consumer->walks_stacks = true;
	}
	return consumer;
}
