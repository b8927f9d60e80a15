/*
 * The second of the reader's two passes: it merges the scanner's runs and decodes each record.
 *
 * A round marker promises only that nothing after it is older than what came before the previous
 * one. So each marker releases the records up to the newest time seen at the marker before.
 */
#include "format/decode.h"
#include "format/header_builder.h"
#include "format/recording_state.h"

enum {
	PREFETCH_DISTANCE = 1024
};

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

struct error *recording_damage(const struct recording *recording, const struct chunk *chunk,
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
			return recording_damage(recording, chunk, record, fault);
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
