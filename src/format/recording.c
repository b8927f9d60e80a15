/* Opens a recording and answers questions about it. merge.c reads its records. */
#include "format/recording.h"

#include "base/files.h"
#include "format/header_builder.h"
#include "format/recording_state.h"
#include "format/scheduler_counts.h"
#include "format/sources.h"

enum {
	ATTR_FLAGS_OFFSET = 40,
	DEFERS_CHAINS_BIT = 38,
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
