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
#include "format/sources.h"

enum {
	PREFETCH_DISTANCE = 1024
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
};

static struct error *read_preamble(struct recording *recording,
				   const struct recording_options *options)
{
	struct scanner *scanner = &recording->scanner;

	TRY(sources_open(scanner, options, &recording->owned_fd));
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
	return NULL;
}

struct error *recording_open(const struct recording_options *options, struct recording **opened)
{
	struct recording *recording = xcalloc(1, sizeof(*recording));
	const char *name = options->path ?: "standard input";

	recording->header.name = arena_string(&recording->header.arena, name, strlen(name));
	recording->scanner = (struct scanner){
		.header = &recording->header,
		.events = { .header = &recording->header, .sorts_by_time = !options->file_order },
		.totals = &recording->totals,
		.reporter = options->reporter,
		.in_preamble = true,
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
	free(recording);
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
	return paging_run_one(&recording->scanner.chunks.paging);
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

/* Moves a run past `record`. Returns false if that was its last. */
ALWAYS_INLINE bool step_over(struct recording *recording, struct run *run,
			     const struct record *record)
{
	struct chunks *chunks = &recording->scanner.chunks;

	run->pos += record->size;
	recording->scanner.unmerged_bytes -= record->size;
	if (likely(!run->chunk->is_decompressed))
		recording->totals.bytes_read += record->size;
	if (unlikely(run->pos == run->end || run->pos >= window_end(record->bytes))) {
		chunks_leave_window(chunks, run->chunk, record->bytes);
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
	if (unlikely(time < recording->last_time))
		recording->totals.out_of_order++;
	else
		recording->last_time = time;
	if (unlikely(!step_over(recording, run, record))) {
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
	step_over(recording, run, record);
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

ALWAYS_INLINE struct error *next_record(struct recording *recording, struct record *record,
					enum read_state *state, bool swap)
{
	for (*state = READ_RECORD; *state == READ_RECORD;) {
		const struct run_heap *heap = &recording->heap;
		const struct chunk *chunk;
		const char *fault;
		uint64_t cookie;

		if (likely(heap->count && heap->times[0] <= recording->release_until)) {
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
			return blame(recording,
				     error_new("%s: offset %#" PRIx64 ": damaged %s record: %s",
					       recording->header.name,
					       chunk_offset(chunk, record->bytes),
					       record_type_name(record->type), fault));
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
