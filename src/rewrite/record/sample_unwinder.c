#include "rewrite/record/sample_unwinder.h"

#include <sys/utsname.h>

#include "base/text.h"
#include "capture/host_description.h"
#include "format/call_events.h"
#include "format/decode.h"
#include "format/unwound_sample.h"
#include "model/machine_sweep.h"
#include "model/resolver_setup.h"
#include "pipeline/pipeline.h"
#include "rewrite/record/drained_records.h"
#include "rewrite/record/java_frames.h"
#include "rewrite/record/probe_traps.h"
#include "rewrite/record/sampled_names.h"
#include "symbols/host.h"
#include "symbols/jit_follow.h"

enum {
	FEWEST_CHANGES_TO_SWEEP = 10000,
	EXIT_SECONDS = 1, /* A thread may be sampled on its way out. */
};

struct unwound_event {
	struct event event;
	bool is_unwound, is_probe;
};

struct waiting_change {
	uint64_t time, serial;
	uint8_t *bytes;
};

struct placed_sample {
	uint64_t time;
	const uint8_t *bytes;
	const struct maps *user_maps, *kernel_maps;
	uint64_t latest_hit; /* of a probe, by its thread; or 0 */
	bool is_outdated;    /* its process has changed since */
};

struct sample_unwinder {
	struct unwound_event *events; /* these two never change */
	struct intmap events_by_id;   /* empty if samples have no id */

	struct utsname host;
	struct header header;
	struct symbol_options symbols;
	struct recorded_system system;
	struct strpool *strings;
	struct binaries *binaries;
	struct source_lines *lines;
	struct resolver_options shared;
	struct resolver *resolver;
	struct recorded_machine machine;
	struct probe_traps traps;
	struct java_frames java;
	struct sampled_names *names;
	VEC(bool) is_named; /* by a frame's index */

	VEC(struct waiting_change) changes; /* from `next_change` on */
	size_t next_change;
	uint64_t serial, latest_change, settled_time;
	uint64_t kernel_start;	    /* or 0 */
	uint64_t next_sweep;	    /* a serial */
	struct intmap change_times; /* of the last one applied, by pid */
	struct arena times;
	VEC(struct placed_sample) placed;
	VEC(struct placed_sample *) by_time;
};

static bool is_unwound(const struct live_event *event)
{
	return event->call_graph.mode == CALL_GRAPH_UNWIND &&
	       event->attr.sample_type & PERF_SAMPLE_STACK_USER;
}

bool events_are_unwound(const struct recorded_events *events)
{
	vec_each(event, &events->sampling.all)
		if (is_unwound(event))
			return true;
	return false;
}

static void index_events(struct sample_unwinder *unwinder, const struct recorded_events *events)
{
	unwinder->events = xcalloc(events->listed, sizeof(*unwinder->events));
	for (size_t i = 0; i < events->listed; i++) {
		const struct live_event *live = &events->sampling.all.items[i];
		struct unwound_event *event = &unwinder->events[i];

		event_set_attr(&event->event,
			       (struct bytes){ (const uint8_t *)&live->attr, sizeof(live->attr) },
			       false);
		event->is_unwound = is_unwound(live);
		event->is_probe = attr_is_call_event(&live->attr) &&
				  starts_with(live->tracepoint, CALL_PROBE_GROUP);
		vec_each(handle, &live->handles)
			if (handle->fd >= 0 && live->attr.sample_type & PERF_SAMPLE_IDENTIFIER)
				intmap_put(&unwinder->events_by_id, handle->id, event);
	}
}

static int find_held_file(void *files, const struct build_id *id)
{
	return mapped_files_held(files, id);
}

struct sample_unwinder *sample_unwinder_new(const struct recorded_events *events,
					    struct mapped_files *files)
{
	struct sample_unwinder *unwinder = xcalloc(1, sizeof(*unwinder));
	struct utsname *host = &unwinder->host;

	index_events(unwinder, events);
	uname(host);

	clockid_t clock = unwinder->events->event.attr.clockid;

	unwinder->header.clock =
		(struct clock_reference){ true, (uint32_t)clock, machine_time(CLOCK_REALTIME),
					  machine_record_time(clock) };
	unwinder->header.arch = arch_from_name(host->machine);
	unwinder->header.recorder_version = "dwell ";
	/* This leads to the kernel's symbols in the cache, where the recorder has just put them. */
	if (files && !events->options->no_cache)
		vec_push(&unwinder->header.build_ids,
			 (struct build_id_entry){ KERNEL_NAME, build_id_of_running_kernel(),
						  HOST_PID, PERF_RECORD_MISC_KERNEL });
	unwinder->system =
		(struct recorded_system){ unwinder->header.arch, host->release, host->machine,
					  .has_monotonic_times = clock == CLOCK_MONOTONIC,
					  .has_stack_dumps = true };
	if (files) {
		mapped_files_hold_all(files);
		unwinder->symbols.held_files = (struct held_files){ find_held_file, files };
	}
	error_free(binaries_new(&unwinder->symbols, &unwinder->system, &unwinder->binaries));
	unwinder->strings = strpool_new();
	unwinder->lines = source_lines_new(&unwinder->symbols, NULL);
	unwinder->shared = (struct resolver_options){
		.frames = frames_new(unwinder->strings, unwinder->lines),
		.rules = unwind_rules_new(),
		.arch = unwinder->header.arch,
		.max_stack = MAX_STACK_DEPTH,
	};
	unwinder->resolver = resolver_new(&unwinder->shared);
	machine_init(&unwinder->machine, &unwinder->header, unwinder->binaries, unwinder->strings);
	unwinder->next_sweep = FEWEST_CHANGES_TO_SWEEP;
	unwinder->java.sample_type = recorded_sample_type(events);
	unwinder->names = sampled_names_new(recorded_sample_type(events));
	return unwinder;
}

static void forget_change_times(struct sample_unwinder *unwinder)
{
	intmap_free(&unwinder->change_times);
	arena_free(&unwinder->times);
}

void sample_unwinder_free(struct sample_unwinder *unwinder)
{
	if (!unwinder)
		return;
	for (size_t i = unwinder->next_change; i < unwinder->changes.count; i++)
		free(unwinder->changes.items[i].bytes);
	vec_free(&unwinder->changes);
	forget_change_times(unwinder);
	probe_traps_free(&unwinder->traps);
	java_frames_free(&unwinder->java);
	vec_free(&unwinder->placed);
	vec_free(&unwinder->by_time);
	vec_free(&unwinder->is_named);
	sampled_names_free(unwinder->names);
	resolver_free(unwinder->resolver);
	unwind_rules_free(unwinder->shared.rules);
	frames_free(unwinder->shared.frames);
	source_lines_free(unwinder->lines);
	binaries_free(unwinder->binaries);
	machine_free(&unwinder->machine);
	vec_free(&unwinder->header.build_ids);
	strpool_free(unwinder->strings);
	intmap_free(&unwinder->events_by_id);
	free(unwinder->events);
	free(unwinder);
}

/* NULL unless it is a sample of a listed event. */
static const struct unwound_event *event_of(const struct sample_unwinder *unwinder,
					    const struct perf_event_header *header)
{
	if (header->type != PERF_RECORD_SAMPLE)
		return NULL;
	if (!unwinder->events_by_id.count)
		return unwinder->events;
	return intmap_get(&unwinder->events_by_id, *(const uint64_t *)(header + 1));
}

static struct record record_at(const void *bytes, const struct unwound_event *event)
{
	struct record record;

	record_start(&record, bytes, false);
	record.event = &event->event;
	return record;
}

static struct record side_record_at(const struct sample_unwinder *unwinder, const void *bytes)
{
	struct record record = record_at(bytes, unwinder->events);

	side_record_decode(&record);
	return record;
}

static void out_between(struct outbuf *out, const void *start, const void *end)
{
	out_bytes(out, start, (size_t)((const uint8_t *)end - (const uint8_t *)start));
}

static void out_word(struct outbuf *out, uint64_t word)
{
	out_bytes(out, &word, sizeof(word));
}

uint64_t sample_unwinder_copy(const struct sample_unwinder *unwinder, struct bytes records,
			      struct outbuf *out)
{
	const uint8_t *uncopied = records.data;
	uint64_t count = 0;

	records_each(header, records) {
		const struct unwound_event *event = event_of(unwinder, header);
		struct sample_details details;

		if (!event || !event->is_unwound)
			continue;

		struct record sample = record_at(header, event);

		sample_details(&sample, &details);
		if (!details.user_stack_room)
			continue;

		/* A word to spare says that the stack ended before the room did. */
		struct bytes stack = details.user_stack;
		size_t room = MIN(details.user_stack_room,
				  roundup(stack.size, sizeof(uint64_t)) + sizeof(uint64_t));

		out_between(out, uncopied, header);

		size_t start = out->size;

		out_between(out, header, stack.data - sizeof(uint64_t));
		out_word(out, room);
		out_bytes(out, stack.data, stack.size);
		out_repeat(out, 0, (ptrdiff_t)(room - stack.size));
		out_word(out, stack.size);
		uncopied = sample.bytes + sample.size;
		out_between(out, sample_after_stack(&details), uncopied);
		encode_record_end(out, start, false);
		count++;
	}
	out_between(out, uncopied, records.data + records.size);
	return count;
}

bool record_changes_maps(const struct perf_event_header *header)
{
	switch (header->type) {
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
	case PERF_RECORD_KSYMBOL:
	case RECORD_TIME_CONV:
		return true;
	case PERF_RECORD_COMM:
		return header->misc & PERF_RECORD_MISC_COMM_EXEC;
	case PERF_RECORD_LOST:
		return header->misc; /* Those of samples have none. */
	default:
		return false;
	}
}

static int compare_changes(const void *first, const void *second)
{
	const struct waiting_change *a = first, *b = second;

	return ORDER(a->time, b->time) ?: ORDER(a->serial, b->serial);
}

void sample_unwinder_learn(struct sample_unwinder *unwinder, struct bytes records)
{
	uint64_t before = unwinder->serial;

	records_each(header, records) {
		if (!record_changes_maps(header))
			continue;
		if (header->type == RECORD_TIME_CONV) { /* It has no time. */
			struct record record = record_at(header, unwinder->events);

			machine_apply(&unwinder->machine, &record);
			continue;
		}

		uint64_t time = side_record_at(unwinder, header).time;

		time = time == NO_TIME ? 0 : time;
		unwinder->latest_change = MAX(unwinder->latest_change, time);
		vec_push(&unwinder->changes,
			 (struct waiting_change){ time, unwinder->serial++,
						  xmemdup(header, header->size) });
	}
	if (unwinder->serial == before)
		return;
	unwinder->changes.count -= unwinder->next_change;
	memmove(unwinder->changes.items, unwinder->changes.items + unwinder->next_change,
		unwinder->changes.count * sizeof(*unwinder->changes.items));
	unwinder->next_change = 0;
	vec_sort(&unwinder->changes, compare_changes);
}

static void note_change(struct sample_unwinder *unwinder, int32_t pid, uint64_t time)
{
	uint64_t *latest = intmap_get(&unwinder->change_times, (uint32_t)pid);

	if (!latest) {
		latest = arena_alloc(&unwinder->times, sizeof(*latest));
		intmap_put(&unwinder->change_times, (uint32_t)pid, latest);
	}
	*latest = MAX(*latest, time);
}

static void apply_changes_until(struct sample_unwinder *unwinder, uint64_t time)
{
	for (; unwinder->next_change < unwinder->changes.count; unwinder->next_change++) {
		struct waiting_change *change = &unwinder->changes.items[unwinder->next_change];

		if (change->time > time)
			return;

		struct record record = side_record_at(unwinder, change->bytes);
		struct task *task = machine_apply(&unwinder->machine, &record);

		if (task && (record.type == PERF_RECORD_MMAP2 || record.type == PERF_RECORD_COMM))
			note_change(unwinder, task->thread.pid, change->time);
		if (!unwinder->kernel_start && record.type == PERF_RECORD_MMAP &&
		    record_cpumode(&record) == PERF_RECORD_MISC_KERNEL)
			unwinder->kernel_start = ((const struct mmap2_head *)change->bytes)->start;
		if (record.type == PERF_RECORD_EXIT)
			probe_traps_see_exit(&unwinder->traps, record_task(&record).tid);
		java_frames_see_record(&unwinder->java, (const void *)change->bytes);
		free(change->bytes);
	}
}

/* Each sweep waits for changes in proportion to what the last one kept, which bounds its cost. */
static void sweep(struct sample_unwinder *unwinder)
{
	uint64_t now = unwinder->settled_time;
	size_t left =
		machine_sweep(&unwinder->machine, now - MIN(now, EXIT_SECONDS * NS_PER_SECOND));

	unwinder->next_sweep = unwinder->serial + MAX(left / 4, FEWEST_CHANGES_TO_SWEEP);
	forget_change_times(unwinder);
	resolver_free(unwinder->resolver); /* It remembers maps by their addresses. */
	unwinder->resolver = resolver_new(&unwinder->shared);
}

void sample_unwinder_end_round(struct sample_unwinder *unwinder)
{
	apply_changes_until(unwinder, unwinder->settled_time);
	if (unwinder->serial >= unwinder->next_sweep)
		sweep(unwinder);
	unwinder->settled_time = unwinder->latest_change;
}

/* Applies all that it has learnt. */
static void sample_unwinder_catch_up(struct sample_unwinder *unwinder)
{
	apply_changes_until(unwinder, UINT64_MAX);
}

void sample_unwinder_load_kernel(struct sample_unwinder *unwinder)
{
	sample_unwinder_catch_up(unwinder);

	const struct map *map = maps_find(unwinder->machine.kernel.maps, unwinder->kernel_start);

	if (map)
		binary_symbol(map->binary, map_address(map, map->end - 1), 0);
}

static void place(struct sample_unwinder *unwinder, struct placed_sample *placed)
{
	const struct unwound_event *event = event_of(unwinder, (const void *)placed->bytes);
	const uint8_t *ids = placed->bytes + event->event.layout.sample.tid;
	struct sample sample = { record_at(placed->bytes, event) };

	apply_changes_until(unwinder, placed->time);

	struct task *task = machine_task(&unwinder->machine, (int32_t)load_u32(ids, false),
					 (int32_t)load_u32(ids + sizeof(uint32_t), false));

	if (event->is_probe)
		probe_traps_see_hit(&unwinder->traps, task->thread.tid,
				    load_u64(placed->bytes + event->event.layout.sample.ip, false));
	else if (unwinder->traps.sites.count)
		placed->latest_hit = probe_traps_latest_hit(&unwinder->traps, task->thread.tid);

	const uint64_t *changed = intmap_get(&unwinder->change_times, (uint32_t)task->thread.pid);

	placed->is_outdated = changed && *changed > placed->time;
	if (placed->is_outdated)
		return;
	machine_place(&unwinder->machine, task, &sample);
	placed->user_maps = sample.user_maps;
	placed->kernel_maps = sample.kernel_maps;
}

static int compare_times(const void *first, const void *second)
{
	const struct placed_sample *const *a = first, *const *b = second;

	return ORDER((*a)->time, (*b)->time);
}

/* Samples are placed in time order, and then rewritten as they lie, which is what reads fastest. */
static void place_samples(struct sample_unwinder *unwinder, struct bytes records)
{
	unwinder->placed.count = unwinder->by_time.count = 0;
	records_each(header, records) {
		const struct unwound_event *event = event_of(unwinder, header);
		const uint8_t *bytes = (const uint8_t *)header;

		if (event)
			vec_push(&unwinder->placed,
				 (struct placed_sample){
					 load_u64(bytes + event->event.layout.sample.time, false),
					 bytes });
	}
	vec_each(placed, &unwinder->placed)
		vec_push(&unwinder->by_time, placed);
	vec_sort(&unwinder->by_time, compare_times);
	vec_each(placed, &unwinder->by_time)
		place(unwinder, *placed);
}

static void name_calls(struct sample_unwinder *unwinder, const struct call *calls, size_t count,
		       uint64_t time)
{
	for (size_t i = 0; i < count; i++) {
		const struct frame *frame = calls[i].frame;

		vec_extend(&unwinder->is_named, (size_t)frame->index + 1);
		if (likely(unwinder->is_named.items[frame->index]))
			continue;
		unwinder->is_named.items[frame->index] = true;
		sampled_names_add(unwinder->names, frame, time);
		/* The JIT may describe this address later. */
		if (calls[i].map && calls[i].map->cover && !frame->symbol)
			sampled_names_add(unwinder->names,
					  &(struct frame){ .binary = calls[i].map->cover->binary,
							   .address = calls[i].ip },
					  time);
	}
}

static void name_recorded_frames(struct sample_unwinder *unwinder, const struct sample *sample)
{
	struct call leaf = resolver_ip(unwinder->resolver, sample);
	struct calls chain = resolver_chain(unwinder->resolver, sample);

	name_calls(unwinder, &leaf, 1, sample->record.time);
	name_calls(unwinder, chain.items, chain.count, sample->record.time);
}

static struct unwind_result unwind_and_name(struct sample_unwinder *unwinder,
					    const struct sample *sample,
					    const struct unwind_input *stack, size_t most,
					    const struct call **calls)
{
	struct unwind_result result = resolver_unwind(unwinder->resolver, sample, stack, calls);

	if (result.depth > most)
		result = (struct unwind_result){ most, STACK_CUT_DEPTH };
	name_calls(unwinder, *calls, result.depth, sample->record.time);
	return result;
}

/* A compiler may hold a function's description in its buffer long after the code has run. */
static bool may_unwind_further_later(const struct call *calls, struct unwind_result result)
{
	if (result.end != STACK_CUT_NO_RULE && result.end != STACK_CUT_NO_BINARY)
		return false;
	for (size_t i = 0; i < result.depth; i++) {
		const struct frame *frame = calls[i].frame;

		if (frame->binary && frame->binary->identity.kind == BINARY_JIT && !frame->symbol &&
		    jit_awaits_unwind_tables(frame->binary))
			return true;
	}
	return false;
}

static void out_unwound(struct sample_unwinder *unwinder, const struct sample *sample,
			const struct sample_details *details, uint64_t latest_hit,
			struct outbuf *out)
{
	const struct record *record = &sample->record;
	struct unwind_input stack = sampled_stack(unwinder->header.arch, record, details);
	uint64_t mended[64];

	if (latest_hit)
		probe_traps_mend(&unwinder->traps, latest_hit, sample->user_maps,
				 record_cpumode(record) == PERF_RECORD_MISC_KERNEL, &stack, mended);
	java_frames_prepare(&unwinder->java, record, &stack, unwinder->shared.max_stack);

	const struct call *calls;
	struct unwind_result result = unwind_and_name(unwinder, sample, &stack,
						      unwound_sample_room(record, details), &calls);

	if (may_unwind_further_later(calls, result)) {
		out_bytes(out, record->bytes, record->size);
		return;
	}

	size_t start =
		unwound_sample_begin(out, record, result.depth,
				     unwound_misc(result.end, dump_size_class(result.dump_wanted)));

	if (unlikely(stack.frame_pointers))
		java_frames_out(&unwinder->java, record, &stack,
				(struct calls){ calls, result.depth }, out, start);
	else
		for (size_t i = 0; i < result.depth; i++)
			out_word(out, calls[i].ip);
	unwound_sample_end(out, start, record, details);
}

uint64_t sample_unwinder_rewrite(struct sample_unwinder *unwinder, struct bytes records,
				 struct outbuf *out)
{
	const uint8_t *uncopied = records.data;
	uint64_t outdated = 0;
	size_t start = out->size;

	place_samples(unwinder, records);
	sampled_names_each_jit(unwinder->names, jit_follow);
	vec_each(placed, &unwinder->placed) {
		const struct unwound_event *event = event_of(unwinder, (const void *)placed->bytes);
		struct sample sample = { record_at(placed->bytes, event),
					 .user_maps = placed->user_maps,
					 .kernel_maps = placed->kernel_maps };
		struct sample_details details = { 0 };

		sample_decode(&sample.record, false);
		if (event->is_unwound)
			sample_details(&sample.record, &details);
		if (placed->is_outdated) {
			outdated += !!details.user_stack_room;
			continue;
		}
		name_recorded_frames(unwinder, &sample);
		if (!details.user_registers.abi)
			continue;
		out_between(out, uncopied, placed->bytes);
		out_unwound(unwinder, &sample, &details, placed->latest_hit, out);
		uncopied = placed->bytes + sample.record.size;
	}
	out_between(out, uncopied, records.data + records.size);
	java_frames_end_round(&unwinder->java, out, start);
	return outdated;
}

struct unwind_result sample_unwinder_unwind(struct sample_unwinder *unwinder, pid_t pid,
					    const struct unwind_input *stack, uint64_t *ips,
					    size_t most)
{
	struct sample sample = { { .time = machine_record_time(
					   unwinder->events->event.attr.clockid) } };
	const struct call *calls;

	sample_unwinder_catch_up(unwinder);
	machine_place(&unwinder->machine, machine_task(&unwinder->machine, pid, pid), &sample);

	struct unwind_result result = unwind_and_name(unwinder, &sample, stack, most, &calls);

	for (size_t i = 0; i < result.depth; i++)
		ips[i] = calls[i].ip;
	return result;
}

void sample_unwinder_take_names(struct sample_unwinder *unwinder, struct outbuf *out)
{
	sampled_names_take(unwinder->names, out);
}

void sample_unwinder_take_last_names(struct sample_unwinder *unwinder, struct outbuf *out)
{
	sampled_names_take_last(unwinder->names, out);
}
