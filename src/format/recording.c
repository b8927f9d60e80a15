/*
 * The second of the reader's two passes: it merges the scanner's runs and decodes each record.
 *
 * A round marker promises only that nothing after it is older than what came before the previous
 * one. So each marker releases the records up to the newest time seen at the marker before.
 */
#include "format/recording.h"

#include "base/files.h"
#include "format/decode.h"
#include "format/header_builder.h"
#include "format/run_heap.h"
#include "format/scheduler_counts.h"
#include "format/sources.h"

enum {
	PREFETCH_DISTANCE = 1024,
	STREAK_PREFETCH_DISTANCE = 2048,
	SUM_SLOTS = 128,
	ATTR_FLAGS_OFFSET = 40,
	DEFERS_CHAINS_BIT = 38,
};

struct recording {
	struct header header;
	struct recording_totals totals;
	struct scanner scanner;
	int owned_fd;

	struct run_heap heap;
	struct run unsorted; /* delivered once the heap has nothing to release */
	uint64_t release_until, next_release, newest_time;
	uint64_t last_time;
	/* The latest record came after all of the merge's with this time and run number, or less.
	 */
	uint64_t passed_time, passed_number;
	bool has_declined_streak;
	/* Of samples in streaks. */
	atomic_uint_fast64_t orphans, missing_user_chains;
};

/* A file of `sched stats record` has no event, and readers count on one. */
static struct error *add_missing_event(struct recording *recording)
{
	static const uint8_t attr[PERF_ATTR_SIZE_VER0];
	struct header *header = &recording->header;

	if (header->events.count || header->is_pipe_format ||
	    !header_has(header, FEATURE_CPU_DOMAINS))
		return NULL;
	TRY(header_add_event(header, (struct bytes){ attr, sizeof(attr) },
			     cursor_over(NULL, 0, false)));
	vec_last(&header->events)->name = "schedstat";
	return event_index_update(&recording->scanner.events);
}

static struct error *read_preamble(struct recording *recording,
				   const struct recording_options *options)
{
	struct scanner *scanner = &recording->scanner;

	TRY(sources_open(scanner, options, &recording->owned_fd));
	TRY(add_missing_event(recording));
	while (scanner->in_preamble && !scanner_has_ended(scanner))
		scanner_advance(scanner, true);

	/* A pipe's preamble is its header, and some commands read no further. */
	bool lacks_header =
		scanner->in_preamble && scanner->failure && recording->header.is_pipe_format;

	scanner->in_preamble = false;
	if (lacks_header || !recording->header.events.count) {
		struct error *failure = scanner->failure;

		scanner->failure = NULL;
		return failure ?: error_new("it declares no events");
	}
	header_seal(&recording->header, options->reporter);
	event_index_seal(&scanner->events);
	return NULL;
}

struct error *recording_open(const struct recording_options *options, struct recording **opened)
{
	struct recording *recording = xcalloc(1, sizeof(*recording));
	const char *name = options->path ?: options->name ?: "standard input";

	recording->header.name = arena_string(&recording->header.arena, name, strlen(name));
	recording->scanner = (struct scanner){
		.header = &recording->header,
		.events = { .header = &recording->header, .sorts_by_time = !options->file_order },
		.framing.events = &recording->scanner.events,
		.totals = &recording->totals,
		.reporter = options->reporter,
		.in_preamble = true,
		.copy_fd = -1,
	};

	struct error *error = read_preamble(recording, options);

	if (error) {
		recording_close(recording);
		return error_wrap(error, "%s", name);
	}
	*opened = recording;
	return NULL;
}

void recording_close(struct recording *recording)
{
	if (!recording)
		return;
	run_heap_free(&recording->heap, &recording->scanner.chunks);
	chunks_leave(&recording->scanner.chunks, recording->unsorted.chunk);
	scanner_free(&recording->scanner);
	header_free(&recording->header);
	close_fd(&recording->owned_fd);
	close_fd(&recording->scanner.copy_fd);
	free(recording);
}

struct recording_options recording_reopening(const struct recording *recording,
					     const struct recording_options *options)
{
	struct recording_options again = *options;

	if (recording->scanner.copy_fd >= 0) {
		again.path = NULL;
		again.fd = recording->scanner.copy_fd;
		again.name = recording->header.name;
	}
	return again;
}

const struct header *recording_header(const struct recording *recording)
{
	return &recording->header;
}

const struct recording_totals *recording_totals(const struct recording *recording)
{
	return &recording->totals;
}

uint64_t recording_digest(struct recording *recording)
{
	uint64_t digest = 0;

	for (const struct chunk *file = recording->scanner.chunks.mapped; file; file = file->next) {
		for (size_t at = 0; at < file->capacity; at += WINDOW_SIZE) {
			size_t size = MIN(WINDOW_SIZE, file->capacity - at);

			digest = hash_mix(digest, hash_bytes(file->data + at, size));
			chunks_drop_window(&recording->scanner.chunks, file,
					   (uintptr_t)(file->data + at));
		}
	}
	return digest;
}

struct record_place recording_place_of(struct recording *recording, const struct record *record)
{
	const struct chunk *chunk = chunks_find(&recording->scanner.chunks, record->bytes);
	struct record_place place = { recording->header.name, chunk_offset(chunk, record->bytes) };

	if (recording->header.is_directory)
		vec_each(source, &recording->scanner.sources)
			if (source->name && source->plain.chunk == chunk)
				place.file = source->name;
	return place;
}

static bool defers_chains(const struct event *event)
{
	uint64_t flags;

	/* Older headers lack a name for this flag. */
	memcpy(&flags, (const char *)&event->attr + ATTR_FLAGS_OFFSET, sizeof(flags));
	return flags >> (BYTE_ORDER == LITTLE_ENDIAN ? DEFERS_CHAINS_BIT : 63 - DEFERS_CHAINS_BIT) &
	       1;
}

static bool can_be_in_streak(const struct event *event, const struct event *first)
{
	return event->layout.sample.tid == first->layout.sample.tid && !event->layout.is_off_cpu &&
	       !event_has(event, PERF_SAMPLE_READ) && !defers_chains(event);
}

void recording_prepare(struct recording *recording, unsigned threads, bool takes_streaks)
{
	const struct event *first = recording->header.events.items[0];
	struct framing *framing = &recording->scanner.framing;

	vec_each(event, &recording->header.events)
		takes_streaks &= can_be_in_streak(*event, first);
	framing->thread_at = takes_streaks ? first->layout.sample.tid : 0;
	framing->windows_ahead = MIN(2 * (threads - 1), MOST_WINDOWS_AHEAD - 1);
}

bool recording_scan_ahead(struct recording *recording)
{
	struct scanner *scanner = &recording->scanner;

	if (scanner_has_ended(scanner) || scanner->chunks.held_bytes)
		return false;
	scanner_advance(scanner, true);
	return true;
}

bool recording_lend_a_hand(struct recording *recording)
{
	return paging_run_one(&recording->scanner.chunks.paging) ||
	       framing_lend_a_hand(&recording->scanner.framing);
}

uint64_t recording_mark(struct recording *recording)
{
	return recording->scanner.chunks.mark++;
}

void recording_release(struct recording *recording, uint64_t mark)
{
	chunks_release(&recording->scanner.chunks, mark);
}

/* Takes in one more run, or learns that there is none for now. */
static NEVER_INLINE enum read_state take_run(struct recording *recording)
{
	struct scanner *scanner = &recording->scanner;
	bool may_wait = scanner->is_idle;
	struct run run;

	recording->release_until = 0;
	scanner->is_idle = false;
	/* The scanner's newest run may still grow, and fewer runs merge faster. */
	while (!scanner_has_ended(scanner) && !scanner->is_idle &&
	       (scanner->runs.count == scanner->taken ||
		(scanner->runs.count == scanner->taken + 1 &&
		 vec_last(&scanner->runs).kind == RUN_SORTED)))
		scanner_advance(scanner, may_wait);
	if (scanner->is_idle)
		return READ_IDLE;
	if (!scanner_take(scanner, &run)) {
		recording->release_until = UINT64_MAX;
		recording->passed_time = recording->passed_number = UINT64_MAX;
		return recording->heap.count ? READ_RECORD : READ_END;
	}
	if (run.kind == RUN_SORTED) {
		if (!recording->heap.count || run.last_time > recording->newest_time)
			recording->newest_time = run.last_time;
		run_heap_add(&recording->heap, &run);
		return READ_RECORD;
	}
	if (run.kind == RUN_ROUND && recording->heap.count) {
		recording->release_until = recording->next_release;
		recording->next_release = recording->newest_time;
	}
	recording->unsorted = run;
	return READ_RECORD;
}

/* Moves a run past `size` bytes of records. Returns false if those were its last. */
ALWAYS_INLINE bool step_over(struct recording *recording, struct run *run, size_t size)
{
	struct chunks *chunks = &recording->scanner.chunks;
	const uint8_t *left = run->pos;

	run->pos += size;
	recording->scanner.unmerged_bytes -= size;
	if (likely(!run->chunk->is_decompressed))
		recording->totals.bytes_read += size;
	if (unlikely(run->pos == run->end || run->pos >= window_end(left))) {
		chunks_leave_window(chunks, run->chunk, left);
		if (window_end(run->pos) < run->end)
			chunks_want_window(chunks, run->chunk, (uintptr_t)window_end(run->pos));
	}
	if (likely(run->pos < run->end))
		return true;
	chunks_leave(chunks, run->chunk);
	run->chunk = NULL;
	return false;
}

ALWAYS_INLINE void take_sorted(struct recording *recording, struct record *record, bool swap)
{
	struct run *run = recording->heap.runs[0];
	uint64_t time = recording->heap.times[0];

	record_start(record, run->pos, swap);
	recording->passed_time = time;
	recording->passed_number = run->number;
	run->streak_length -= !!run->streak_length;
	if (unlikely(time < recording->last_time))
		recording->totals.out_of_order++;
	else
		recording->last_time = time;
	if (unlikely(!step_over(recording, run, record->size))) {
		run_heap_remove_first(&recording->heap);
		return;
	}
	__builtin_prefetch(run->pos + PREFETCH_DISTANCE);
	__builtin_prefetch(run->pos + PREFETCH_DISTANCE + 64);
	time = sort_time(&recording->scanner.events, run->pos, load_u16(run->pos + 6, swap), swap);
	run_heap_replace_first(&recording->heap, time, run);
}

static void take_unsorted(struct recording *recording, struct record *record)
{
	struct run *run = &recording->unsorted;

	record_start(record, run->pos, recording->header.swap);
	if (run->kind == RUN_PAYLOAD) {
		if (record->type == RECORD_AUXTRACE)
			recording->totals.hardware_trace_bytes += record_payload_size(record);
		record->size = (uint32_t)(run->end - run->pos);
	}
	recording->passed_time = recording->release_until;
	recording->passed_number = UINT64_MAX;
	step_over(recording, run, record->size);
}

static NEVER_INLINE void join_deferred_chain(struct recording *recording, struct record *sample,
					     uint64_t cookie)
{
	sample->callchain.count -= 2;
	sample->deferred = scanner_find_chain(&recording->scanner, cookie);
	recording->totals.missing_user_chains += !sample->deferred;
}

static NEVER_INLINE const char *decode_side_record(struct recording *recording,
						   struct record *record)
{
	struct scanner *scanner = &recording->scanner;

	if (record->type < RECORD_FIRST_USER_TYPE)
		record->event = event_of_side_record(&scanner->events, record->bytes, record->size);

	const char *fault = side_record_decode(record);

	if (record->type == PERF_RECORD_MMAP2 &&
	    record->misc & PERF_RECORD_MISC_PROC_MAP_PARSE_TIMEOUT)
		recording->totals.partly_mapped_processes++;
	if (!fault && record->type == RECORD_CALLCHAIN_DEFERRED) {
		uint64_t cookie = load_u64(record->bytes + RECORD_HEADER_SIZE, record->swap);

		if (intmap_get(&scanner->deferred_chains, cookie) == record->bytes)
			intmap_remove(&scanner->deferred_chains, cookie);
	}
	return fault;
}

static NEVER_INLINE struct error *tell_of_change(const struct recording *recording)
{
	return error_new("%s shrank or was overwritten while it was being read",
			 recording->header.name);
}

struct error *recording_check_unchanged(const struct recording *recording)
{
	return chunks_have_changed(&recording->scanner.chunks) ? tell_of_change(recording) : NULL;
}

/* Takes over `failure`, which may be NULL. A change is the cause of any damage. */
static NEVER_INLINE struct error *blame(const struct recording *recording, struct error *failure)
{
	return error_first(recording_check_unchanged(recording), failure);
}

static NEVER_INLINE struct error *end_of_records(struct recording *recording)
{
	struct error *failure = recording->scanner.failure;

	recording->scanner.failure = NULL;
	return blame(recording, failure ? error_wrap(failure, "%s", recording->header.name) : NULL);
}

static struct error *damaged(const struct recording *recording, const struct chunk *chunk,
			     const struct record *record, const char *fault)
{
	return blame(recording,
		     error_new("%s: damaged %s (%" PRIu32 ") record at offset %#" PRIx64 ": %s",
			       recording->header.name, record_type_name(record->type), record->type,
			       chunk_offset(chunk, record->bytes), fault));
}

/* It touches none of the streak's bytes, whose pages are for a worker to fault in. */
static NEVER_INLINE bool announce_streak(struct recording *recording, struct record *first)
{
	struct run *run = recording->heap.runs[0];
	const uint8_t *thread = (const uint8_t *)&run->thread;
	bool swap = recording->header.swap, is_declined = recording->has_declined_streak;

	recording->has_declined_streak = false;
	run->time = recording->heap.times[0];
	if (is_declined || run->time < recording->last_time)
		return false;
	*first = (struct record){ .type = PERF_RECORD_SAMPLE,
				  .misc = run->has_user_samples ? PERF_RECORD_MISC_USER : 0,
				  .time = run->time,
				  .pid = (int32_t)load_u32(thread, swap),
				  .tid = (int32_t)load_u32(thread + sizeof(uint32_t), swap) };
	recording->has_declined_streak = true; /* until it is taken */
	return true;
}

struct run recording_take_streak(struct recording *recording)
{
	struct run streak = *recording->heap.runs[0];

	recording->has_declined_streak = false;
	recording->last_time = recording->passed_time = streak.time;
	recording->passed_number = streak.number;
	run_heap_remove_first(&recording->heap);
	return streak;
}

static bool has_passed(const struct recording *recording, const struct run *run, uint64_t time)
{
	return time < recording->passed_time ||
	       (time == recording->passed_time && run->number <= recording->passed_number);
}

void recording_close_streak(struct recording *recording, struct run *streak)
{
	bool swap = recording->header.swap;
	struct run rest = *streak;

	if (!has_passed(recording, streak, streak->last_time)) {
		streak->end = streak->pos;
		streak->streak_length = 0;
		do {
			streak->last_time = rest.time;
			streak->end += load_u16(streak->end + 6, swap);
			if (++streak->streak_length < rest.streak_length)
				rest.time = sort_time(&recording->scanner.events, streak->end,
						      load_u16(streak->end + 6, swap), swap);
		} while (has_passed(recording, streak, rest.time));
	}
	recording->last_time = MAX(recording->last_time, streak->last_time);
	recording->totals.records[PERF_RECORD_SAMPLE] += streak->streak_length;
	rest.streak_length -= streak->streak_length;
	if (step_over(recording, &rest, (size_t)(streak->end - streak->pos)))
		run_heap_add(&recording->heap, &rest);
}

/* Whether two samples of one event are as sound as each other, and differ in no place or level. */
ALWAYS_INLINE bool is_repeat(const struct record *first, const uint8_t *bytes)
{
	const struct event_layout *layout = &first->event->layout;
	const size_t sizes_at = MIN(layout->fixed_size, first->size - sizeof(uint32_t));

	/* An offset of 0, for a field that the event lacks, compares the headers again. */
	return load_u64(bytes, false) == load_u64(first->bytes, false) &&
	       load_u64(bytes + layout->sample.ip, false) ==
		       load_u64(first->bytes + layout->sample.ip, false) &&
	       load_u32(bytes + layout->sample.cpu, false) ==
		       load_u32(first->bytes + layout->sample.cpu, false) &&
	       (first->size == layout->fixed_size ||
		load_u32(bytes + sizes_at, false) == load_u32(first->bytes + sizes_at, false));
}

ALWAYS_INLINE bool add_repeat(struct record *first, const struct event *event, const uint8_t *bytes,
			      bool swap)
{
	if (!first || first->event != event || !is_repeat(first, bytes))
		return false;

	uint16_t period_at = event->layout.sample.period;
	uint64_t period = period_at ? load_u64(bytes + period_at, swap) : event->attr.sample_period;

	if (unlikely(first->period + period < period))
		return false;
	first->period += period;
	first->repeats++;
	return true;
}

ALWAYS_INLINE struct error *decode_streak(struct recording *recording, const struct run *streak,
					  enum summed_samples summed, struct record *sample,
					  size_t stride, size_t *count, bool swap)
{
	const struct event_index events = recording->scanner.events;
	struct record *firsts[SUM_SLOTS] = { 0 };
	size_t size;

	for (const uint8_t *pos = streak->pos; pos < streak->end; pos += size) {
		size = load_u16(pos + 6, swap);
		__builtin_prefetch(pos + STREAK_PREFETCH_DISTANCE);
		__builtin_prefetch(pos + STREAK_PREFETCH_DISTANCE + 64);

		const struct event *event = event_of_sample(&events, pos, size, swap);
		struct record **first = NULL;
		uint64_t cookie;

		if (unlikely(!event)) {
			recording->orphans++;
			continue;
		}
		if (summed) { /* The address comes before the time, which every one of these has. */
			first = &firsts[hash_mix(event->index,
						 load_u64(pos + event->layout.sample.ip, false)) %
					SUM_SLOTS];
			if (add_repeat(*first, event, pos, swap))
				continue;
		}
		record_start(sample, pos, swap);
		sample->event = event;

		const char *fault = sample_decode(sample, swap);

		if (unlikely(fault))
			return damaged(recording, streak->chunk, sample, fault);
		if (sample_awaits_chain(sample, &cookie)) { /* though its event defers none */
			sample->callchain.count -= 2;
			recording->missing_user_chains++;
		}
		if (summed == SUM_ALL ||
		    (summed && record_cpumode(sample) == PERF_RECORD_MISC_KERNEL))
			*first = sample;
		sample = (struct record *)((char *)sample + stride);
		++*count;
	}
	return NULL;
}

struct error *recording_decode_streak(struct recording *recording, const struct run *streak,
				      enum summed_samples summed, struct record *samples,
				      size_t stride, size_t *count)
{
	size_t made = 0;
	struct error *error =
		unlikely(recording->header.swap)
			? decode_streak(recording, streak, summed, samples, stride, &made, true)
		: summed
			? decode_streak(recording, streak, summed, samples, stride, &made, false)
			: decode_streak(recording, streak, SUM_NONE, samples, stride, &made, false);

	*count = made;
	return error;
}

uint64_t recording_finish(struct recording *recording)
{
	recording->totals.orphan_samples += recording->orphans;
	recording->totals.records[PERF_RECORD_SAMPLE] -= recording->orphans;
	recording->totals.missing_user_chains += recording->missing_user_chains;
	return recording->orphans;
}

ALWAYS_INLINE struct error *next_record(struct recording *recording, struct record *record,
					enum read_state *state, bool swap)
{
	for (*state = READ_RECORD; *state == READ_RECORD;) {
		const struct run_heap *heap = &recording->heap;
		const struct chunk *chunk;
		const char *fault;
		uint64_t cookie;

		if (likely(heap->count && heap->times[0] <= recording->release_until)) {
			if (heap->runs[0]->streak_length > 1 &&
			    announce_streak(recording, record)) {
				*state = READ_STREAK;
				return NULL;
			}
			chunk = heap->runs[0]->chunk;
			take_sorted(recording, record, swap);
		} else if (recording->unsorted.chunk) {
			chunk = recording->unsorted.chunk;
			take_unsorted(recording, record);
		} else {
			*state = take_run(recording);
			continue;
		}

		/* The scanner saw a size here, and without one the run would never move on. */
		if (unlikely(record->size < RECORD_HEADER_SIZE))
			return tell_of_change(recording);
		if (likely(record->type == PERF_RECORD_SAMPLE)) {
			record->event = event_of_sample(&recording->scanner.events, record->bytes,
							record->size, swap);
			if (unlikely(!record->event)) {
				recording->totals.orphan_samples++;
				continue;
			}
			fault = sample_decode(record, swap);
			if (sample_awaits_chain(record, &cookie))
				join_deferred_chain(recording, record, cookie);
		} else if (record_type_name(record->type)) {
			fault = decode_side_record(recording, record);
		} else {
			recording->totals.unknown_records++;
			continue;
		}
		if (unlikely(fault))
			return damaged(recording, chunk, record, fault);
		recording->totals.records[record->type]++;
		return NULL;
	}
	return *state == READ_END ? end_of_records(recording) : NULL;
}

struct error *recording_next(struct recording *recording, struct record *record,
			     enum read_state *state)
{
	return unlikely(recording->header.swap) ? next_record(recording, record, state, true)
						: next_record(recording, record, state, false);
}
