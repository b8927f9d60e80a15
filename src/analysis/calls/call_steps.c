#include "analysis/calls/call_steps.h"

#include "base/text.h"
#include "format/call_events.h"
#include "format/losses.h"
#include "format/pause_record.h"
#include "format/unwound_sample.h"
#include "unwind/unwind.h"

static const enum call_step_kind step_kinds[CALL_ROLE_COUNT] = {
	[CALL_ENTRY] = STEP_ENTRY,
	[CALL_RETURN] = STEP_RETURN,
	[CALL_TAIL_CALL] = STEP_JUMP,
	[CALL_BEGIN] = STEP_BEGIN,
	[CALL_END] = STEP_END,
	[CALL_CALLEE_RETURN] = STEP_TARGET_RETURN,
	[CALL_MAYBE_TAIL_CALL] = STEP_JUMP,
	[CALL_LOOP] = STEP_LOOP,
};

struct call_steps {
	const struct header *header;
	struct call_event *events; /* by index; one that is no step has no name */
	string_list functions;
	struct pause_state pause;
	uint64_t pause_time;
	bool has_begun;
};

static uint32_t function_index(struct call_steps *steps, const char *name)
{
	vec_each(known, &steps->functions)
		if (!strcmp(*known, name))
			return (uint32_t)(known - steps->functions.items);
	vec_push(&steps->functions, name);
	return (uint32_t)steps->functions.count - 1;
}

static bool is_free_tracepoint(const struct call_steps *steps, const struct event *event)
{
	return event->format && !steps->events[event->index].name &&
	       !event_skips_occurrences(event);
}

static void pair_return_probe(struct call_steps *steps, const struct event *exit)
{
	vec_each(event, &steps->header->events) {
		if (!is_free_tracepoint(steps, *event) ||
		    strcmp((*event)->format->system, exit->format->system) != 0)
			continue;

		const char *name = (*event)->format->name;
		const char *rest = after_prefix(exit->format->name, name);

		if (rest && !strcmp(rest, "__return")) {
			uint32_t function = function_index(steps, name);

			steps->events[(*event)->index] =
				(struct call_event){ CALL_BEGIN, function, name };
			steps->events[exit->index] =
				(struct call_event){ CALL_END, function, name };
			return;
		}
	}
}

struct call_steps *call_steps_open(const struct header *header)
{
	struct call_steps *steps = xcalloc(1, sizeof(*steps));

	steps->header = header;
	steps->events = xcalloc(header->events.count + 1, sizeof(*steps->events));
	vec_each(event, &header->events) {
		struct call_event call;

		if (!event_as_call_event(*event, &call))
			continue;
		call.function = function_index(steps, call.name);
		steps->events[(*event)->index] = call;
	}
	vec_each(event, &header->events)
		if (is_free_tracepoint(steps, *event) &&
		    ends_with((*event)->format->name, "__return"))
			pair_return_probe(steps, *event);
	return steps;
}

void call_steps_free(struct call_steps *steps)
{
	if (!steps)
		return;
	vec_free(&steps->functions);
	free(steps->events);
	free(steps);
}

const string_list *call_steps_functions(const struct call_steps *steps)
{
	return &steps->functions;
}

bool call_steps_wants(const struct call_steps *steps, const struct event *event)
{
	return steps->events[event->index].name;
}

bool call_steps_starts(const struct call_steps *steps, const struct event *event)
{
	return call_steps_wants(steps, event) && call_role_starts(steps->events[event->index].role);
}

uint64_t call_steps_return_address(const struct call_steps *steps, const struct record *sample)
{
	return call_event_place(&steps->events[sample->event->index], sample->raw).return_address;
}

size_t chain_user_leaf(struct words chain)
{
	size_t leaf = 0;

	while (leaf < chain.count && words_at(chain, leaf++) != PERF_CONTEXT_USER)
		continue;
	return leaf;
}

struct stack_search {
	const struct record *sample;
	bool is_entry;
};

/* A call is under way while its return address is on the stack. */
static enum call_sighting look_in_stack(void *context, const struct call_step *entry)
{
	const struct stack_search *search = context;
	struct words chain = search->sample->callchain;
	size_t leaf = chain_user_leaf(chain);

	if (leaf == chain.count || !entry->return_address)
		return SIGHTING_UNSURE;
	/* At an entry the first caller is the new call's, which may come from the same place. */
	for (size_t i = chain.count - 1; i > leaf; i--)
		if (words_at(chain, i) == entry->return_address - 1)
			return search->is_entry && i == leaf + 1 ? SIGHTING_UNSURE
								 : SIGHTING_INSIDE;
	return unwound_end(search->sample) == STACK_WHOLE ? SIGHTING_GONE : SIGHTING_UNSURE;
}

static void on_sample(struct call_steps *steps, struct call_pairing *pairing,
		      const struct record *sample, const void *const tags[3])
{
	const struct call_event *event = &steps->events[sample->event->index];

	if (unlikely(!steps->has_begun)) {
		steps->has_begun = true;
		call_pairing_begin_thread(pairing, -1, -1, sample->time);
	}
	if (sample_is_unwound(sample))
		call_pairing_review(pairing, sample->pid, sample->tid, sample->time, look_in_stack,
				    &(struct stack_search){ sample, event->name != NULL });
	if (!event->name)
		return;

	struct call_place place = call_event_place(event, sample->raw);
	struct call_step step = { .kind = step_kinds[event->role],
				  .function = event->function,
				  .pid = sample->pid,
				  .tid = sample->tid,
				  .cpu = sample->cpu,
				  .time = sample->time,
				  .stack_pointer = place.frame,
				  .return_address = place.return_address,
				  .goroutine = place.goroutine };

	if (tags)
		memcpy(step.tags, tags, sizeof(step.tags));
	call_pairing_add(pairing, &step);
}

static bool is_step(const void *steps, const struct event *event)
{
	return call_steps_wants(steps, event);
}

static void on_state(struct call_steps *steps, struct call_pairing *pairing,
		     const struct record *record)
{
	enum pause_change change =
		pause_follow(&steps->pause, steps->header, record, is_step, steps);

	if (change == PAUSE_BEGINS)
		steps->pause_time = record->time;
	else if (change != PAUSE_NONE)
		call_pairing_lose(pairing, record->time);
}

static void on_comm(struct call_pairing *pairing, const struct record *record)
{
	struct comm_record comm = record_comm(record);

	if (comm.is_exec)
		call_pairing_end_thread(pairing, comm.pid, -1, record->time);
	if (comm.is_exec || comm.is_watch_mark)
		call_pairing_begin_thread(pairing, comm.pid, comm.tid, record->time);
}

static void on_task(const struct call_steps *steps, struct call_pairing *pairing,
		    const struct record *record)
{
	struct task_record task = record_task(record);

	call_pairing_end_thread(pairing, task.pid, task.tid, call_steps_end(steps, record->time));
	if (record->type == PERF_RECORD_FORK && steps->has_begun)
		call_pairing_begin_thread(pairing, task.pid, task.tid, record->time);
}

void call_steps_feed_tagged(struct call_steps *steps, struct call_pairing *pairing,
			    const struct record *record, const void *const tags[3])
{
	if (record->type == PERF_RECORD_READ)
		on_state(steps, pairing, record);
	else if (record->time == NO_TIME || !record->time)
		return;
	else if (record->type == PERF_RECORD_SAMPLE)
		on_sample(steps, pairing, record, tags);
	else if (record->type == PERF_RECORD_COMM)
		on_comm(pairing, record);
	else if (record->type == PERF_RECORD_EXIT || record->type == PERF_RECORD_FORK)
		on_task(steps, pairing, record);
	else if (record->type == PERF_RECORD_LOST && !loss_spares_samples(record))
		call_pairing_lose(pairing, record->time);
}

uint64_t call_steps_end(const struct call_steps *steps, uint64_t last_time)
{
	return steps->pause.is_paused ? MIN(steps->pause_time, last_time) : last_time;
}
