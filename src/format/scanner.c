#include "format/scanner.h"

#include <ctype.h>

#include "format/decode.h"
#include "format/header_builder.h"

enum {
	/* With more than this waiting to be merged, scanned pages will not be wanted soon. */
	RESIDENT_BYTES = 8 << 20,
	MAX_PAYLOAD = 1 << 30,
	/* How much of a pipe to hold while looking for a deferred call chain. */
	MAX_LOOKAHEAD = 256 << 20,
	HIGHEST_PLAUSIBLE_TYPE = UINT16_MAX,
};

/*
 * What compressed records may cost: an allowance, and then so much for each byte of the recording.
 * One ratio of sizes would not do, as copies of an idle stack shrink nearly as well as a bomb.
 */
enum {
	HELD_ALLOWANCE = 512 << 20,
	MAX_HELD_PER_BYTE = 2048,
	RECORD_ALLOWANCE = 1 << 22,
	MAX_RECORDS_PER_BYTE = 64,
};

static bool carries_on(const struct run *last, const struct run *run)
{
	return last->end == run->pos && last->chunk == run->chunk && last->kind == run->kind &&
	       run->kind <= RUN_AT_ONCE && last->last_time <= run->time && !last->streak_length &&
	       !run->streak_length;
}

static void add_run(struct scanner *scanner, struct stream *stream, struct run run)
{
	run.chunk = stream->chunk;
	scanner->unmerged_bytes += (uint64_t)(run.end - run.pos);
	if (window_end(run.pos) <= run.end) {
		if (scanner->unmerged_bytes > RESIDENT_BYTES)
			chunks_drop_window(&scanner->chunks, run.chunk, (uintptr_t)run.pos);
	}
	stream->pos = run.end;
	if (scanner->runs.count > scanner->taken && carries_on(&vec_last(&scanner->runs), &run)) {
		vec_last(&scanner->runs).end = run.end;
		vec_last(&scanner->runs).last_time = run.last_time;
		return;
	}
	run.number = scanner->run_count++;
	run.chunk->users++;
	vec_push(&scanner->runs, run);
}

static void add_record(struct scanner *scanner, struct stream *stream, enum run_kind kind,
		       size_t size, uint64_t time)
{
	add_run(scanner, stream,
		(struct run){ stream->pos, stream->pos + size, .time = time, .last_time = time,
			      .kind = kind });
}

static void scan_kernel_record(struct scanner *scanner, struct stream *stream,
			       const struct record *record, bool is_first)
{
	uint64_t time = sort_time(&scanner->events, record->bytes, record->size, record->swap);

	if (record->type == RECORD_CALLCHAIN_DEFERRED && record->size >= 2 * sizeof(uint64_t))
		intmap_put(&scanner->deferred_chains,
			   load_u64(record->bytes + RECORD_HEADER_SIZE, record->swap),
			   (void *)record->bytes);
	/* The first is met on opening, before it is known what order the reader needs. */
	if (record->type == PERF_RECORD_SAMPLE && time && !is_first)
		add_run(scanner, stream,
			framing_follow(&scanner->framing, stream->chunk, stream->pos, stream->end));
	else
		add_record(scanner, stream, time ? RUN_SORTED : RUN_AT_ONCE, record->size, time);
}

static struct error *start_unpacking(struct scanner *scanner, struct record_source *source,
				     const struct record *record)
{
	struct cursor body = record_body(record);
	uint64_t offset = stream_offset(&source->plain);
	uint64_t size = record->type == RECORD_COMPRESSED2 ? cursor_u64(&body) : cursor_left(&body);
	struct bytes slice = cursor_bytes(&body, size);

	if (source->is_unpacking || body.overrun)
		return error_at(offset, "a compressed record is damaged");
	stream_feed(&source->unpacked, slice, offset);
	source->is_unpacking = true;
	source->plain.pos += record->size;
	scanner->totals->records[record->type]++;
	scanner->totals->bytes_read += record->size;
	/* Its page is wanted once more, but the window before it is not. */
	if (window_end(record->bytes) <= source->plain.pos)
		chunks_leave_window(&scanner->chunks, source->plain.chunk, record->bytes);
	return NULL;
}

static struct error *check_expansion(const struct scanner *scanner, const struct stream *stream)
{
	const struct recording_totals *totals = scanner->totals;
	uint64_t records = totals->unknown_records + totals->orphan_samples;

	for (size_t type = 0; type < RECORD_TYPE_COUNT; type++)
		records += totals->records[type];
	if (scanner->chunks.held_bytes > HELD_ALLOWANCE + MAX_HELD_PER_BYTE * totals->bytes_read)
		return error_at(stream->compressed_offset,
				"its compressed records expand past the limit of %d times their "
				"size between round markers",
				MAX_HELD_PER_BYTE);
	if (records > RECORD_ALLOWANCE + MAX_RECORDS_PER_BYTE * totals->bytes_read)
		return error_at(stream->compressed_offset,
				"its compressed records expand past the limit of %d records a byte",
				MAX_RECORDS_PER_BYTE);
	return NULL;
}

static bool ends_preamble(uint32_t type)
{
	return type == PERF_RECORD_SAMPLE || type == RECORD_FINISHED_ROUND || type == RECORD_STAT ||
	       type == RECORD_STAT_ROUND || type == RECORD_AUXTRACE || type == RECORD_FINISHED_INIT;
}

static struct error *add_to_header(struct scanner *scanner, const struct record *record)
{
	if (scanner->in_preamble) {
		TRY(header_apply_record(scanner->header, record));
		return event_index_update(&scanner->events);
	}
	if (record->type == RECORD_ATTR)
		return error_new("an event is declared after the samples have begun");
	return NULL;
}

static struct error *scan_record(struct scanner *scanner, struct record_source *source,
				 struct stream *stream, const struct record *record,
				 bool has_payload)
{
	bool is_first = scanner->in_preamble;

	if (ends_preamble(record->type))
		scanner->in_preamble = false;
	if (record->type < RECORD_FIRST_USER_TYPE) {
		scan_kernel_record(scanner, stream, record, is_first);
		return NULL;
	}
	if (record->type == RECORD_COMPRESSED || record->type == RECORD_COMPRESSED2)
		return start_unpacking(scanner, source, record);

	struct error *error = add_to_header(scanner, record);

	if (error)
		return error_wrap(error, "offset %#" PRIx64, stream_offset(stream));
	if (record->type == RECORD_FINISHED_ROUND && !scanner->header->is_directory)
		add_record(scanner, stream, RUN_ROUND, record->size, 0);
	else
		add_record(scanner, stream, has_payload ? RUN_PAYLOAD : RUN_AT_ONCE, record->size,
			   0);
	return NULL;
}

/* Before perf gave types 69 to 79 a meaning, a vendor's build opened its pipes with them. */
static bool is_vendor_record(const struct scanner *scanner, const struct record *record)
{
	return !scanner->events.first && record->type > RECORD_FINISHED_ROUND &&
	       record->type < RECORD_FEATURE;
}

static bool is_printable(const uint8_t *bytes, size_t size)
{
	while (size && (isprint(bytes[size - 1]) || isspace(bytes[size - 1])))
		size--;
	return !size;
}

static void end_source(struct scanner *scanner, struct record_source *source, const char *how)
{
	/* The header has already told of a file that is cut. */
	if (how && !scanner->header->is_cut)
		report_warning(
			scanner->reporter,
			"%s %s at offset %#" PRIx64 "; every whole record before that is read",
			source->name ?: scanner->header->name, how, stream_offset(&source->plain));
	scanner->current++;
}

static struct error *run_dry(struct scanner *scanner, struct record_source *source)
{
	bool is_partial = stream_left(&source->plain) || stream_left(&source->unpacked);

	if (source->is_unpacking) /* A record may go on in the next compressed one. */
		source->is_unpacking = false;
	else if (is_partial && !source->may_be_cut)
		return error_at(stream_offset(&source->plain),
				"a record overruns the end of the data");
	else
		end_source(scanner, source, is_partial ? "is cut short within a record" : NULL);
	return NULL;
}

static struct error *reject_header(struct scanner *scanner, struct record_source *source,
				   const struct stream *stream, const struct record *record)
{
	bool is_zeros = !load_u64(record->bytes, false);

	/* A recorder's own messages can land in its pipe, and a crash can leave a tail of zeros. */
	if (source->may_be_cut && !source->is_unpacking &&
	    is_printable(record->bytes, RECORD_HEADER_SIZE))
		end_source(scanner, source, "turns into text");
	else if (scanner->header->is_cut && is_zeros)
		end_source(scanner, source, NULL);
	else
		return error_at(stream_offset(stream),
				"damaged record: type %" PRIu32 ", size %" PRIu32, record->type,
				record->size);
	return NULL;
}

/* Brings more of the next record to hand, and scans it if it is whole. */
static struct error *scan_next(struct scanner *scanner, struct record_source *source, bool may_wait)
{
	struct stream *stream = source->is_unpacking ? &source->unpacked : &source->plain;
	uint64_t wanted = RECORD_HEADER_SIZE, payload = 0;
	struct record record;

	if (stream_left(stream) >= wanted) {
		record_start(&record, stream->pos, scanner->header->swap);
		if (record.size < RECORD_HEADER_SIZE || !record.type ||
		    record.type > HIGHEST_PLAUSIBLE_TYPE)
			return reject_header(scanner, source, stream, &record);
		if (stream_left(stream) >= record.size && is_vendor_record(scanner, &record)) {
			scanner->totals->unknown_records++;
			stream->pos += record.size;
			return NULL;
		}
		if (stream_left(stream) >= record.size)
			payload = record_payload_size(&record);
		if (payload > MAX_PAYLOAD)
			return error_at(stream_offset(stream),
					"a record claims a payload of %" PRIu64
					" bytes; the limit is %d",
					payload, MAX_PAYLOAD);
		wanted = record.size += (uint32_t)payload;
		if (stream_left(stream) >= wanted)
			return scan_record(scanner, source, stream, &record, payload);
	}
	if (!may_wait && stream_is_idle(stream)) {
		scanner->is_idle = true;
		return NULL;
	}
	if (source->is_unpacking)
		TRY(check_expansion(scanner, stream));
	TRY(stream_fill(stream, &scanner->chunks, wanted));
	return stream_left(stream) < wanted ? run_dry(scanner, source) : NULL;
}

void scanner_advance(struct scanner *scanner, bool may_wait)
{
	struct record_source *source = &scanner->sources.items[scanner->current];
	struct error *error = scan_next(scanner, source, may_wait);

	if (!error)
		return;
	scanner->failure = source->name ? error_wrap(error, "%s", source->name) : error;
	scanner->current = scanner->sources.count;
}

bool scanner_take(struct scanner *scanner, struct run *run)
{
	if (scanner->taken == scanner->runs.count)
		return false;
	*run = scanner->runs.items[scanner->taken++];
	if (scanner->taken == scanner->runs.count)
		scanner->taken = scanner->runs.count = 0;
	return true;
}

const uint8_t *scanner_find_chain(struct scanner *scanner, uint64_t cookie)
{
	uint64_t most = scanner->chunks.held_bytes ? MAX_LOOKAHEAD : UINT64_MAX;
	const uint8_t *record;

	while (!(record = intmap_get(&scanner->deferred_chains, cookie)) &&
	       !scanner_has_ended(scanner) && scanner->unmerged_bytes < most)
		scanner_advance(scanner, true);
	return record;
}

void scanner_free(struct scanner *scanner)
{
	for (struct run run; scanner_take(scanner, &run);)
		chunks_leave(&scanner->chunks, run.chunk);
	vec_each(source, &scanner->sources) {
		stream_close(&source->plain, &scanner->chunks);
		stream_close(&source->unpacked, &scanner->chunks);
		free(source->name);
	}
	vec_free(&scanner->sources);
	vec_free(&scanner->runs);
	event_index_free(&scanner->events);
	framing_free(&scanner->framing);
	intmap_free(&scanner->deferred_chains);
	error_free(scanner->failure);
	chunks_free(&scanner->chunks);
}
