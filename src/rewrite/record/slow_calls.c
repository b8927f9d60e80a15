#include "rewrite/record/slow_calls.h"

#include <sys/mman.h>
#include <unistd.h>

#include "analysis/calls/call_steps.h"
#include "format/decode.h"
#include "format/event_index.h"
#include "format/recording.h"
#include "format/unwound_sample.h"
#include "rewrite/record/drained_records.h"

#define DESCRIPTION_NAME "the recording's description"
/* An overdue call is held this many times as long, so that one file may yet have it whole. */
#define HOLD_PAST_PATIENCE 4

/* A record that waits for those before it. */
struct unpaired_record {
	uint64_t time;
	size_t at;
};

struct slow_calls {
	uint64_t slower_than;
	int description_fd;
	struct recording *description;
	struct event_index events;
	struct call_steps *steps;
	struct call_pairing *pairing;

	struct outbuf unpaired_bytes;
	VEC(struct unpaired_record) unpaired;

	uint64_t settled, patience;
	uint64_t
		overdue_before; /* calls that began earlier, and are under way, have been overdue */
	uint64_t let_go_before; /* and these no longer hold the window back */
	uint64_t first_open;	/* the start of the oldest of the others */
	VEC(struct noted_call) waiting;
	struct slow_call_tally returned;
	uint64_t slow_count;
};

static uint64_t duration_of(const struct noted_call *call)
{
	return call->end - call->start;
}

static void tally_add(struct slow_call_tally *tally, const struct noted_call *call)
{
	if (!tally->count++ || duration_of(call) > duration_of(&tally->slowest))
		tally->slowest = *call;
}

static struct noted_call note_call(const struct slow_calls *calls, const struct call_step *entry,
				   uint64_t end, bool has_returned)
{
	const char *function = call_steps_functions(calls->steps)->items[entry->function];

	return (struct noted_call){ function, entry->tid, entry->time, end, has_returned };
}

static void take_call(void *self, const struct paired_call *call)
{
	struct slow_calls *calls = self;

	if (call->outcome == CALL_NO_ENTRY) /* No file could hold it. */
		return;

	struct noted_call noted =
		note_call(calls, &call->entry, call->end, call->outcome == CALL_RETURNED);

	if (noted.has_returned)
		tally_add(&calls->returned, &noted);
	if (duration_of(&noted) <= calls->slower_than)
		return;
	calls->slow_count++;
	if (noted.has_returned || noted.start >= calls->overdue_before)
		vec_push(&calls->waiting, noted);
}

/* Reading back a file with no records gives the events just as an analysis will see them. */
static struct error *read_description(struct slow_calls *calls, struct writer *description)
{
	const struct sink sink = { calls->description_fd, DESCRIPTION_NAME };

	if (sink.fd < 0)
		return error_errno("cannot keep " DESCRIPTION_NAME " in memory");

	struct writer *writer = writer_new(&(struct writer_options){ .sink = &sink });

	writer_copy_description(writer, description);

	struct error *error = writer_begin(writer)
				      ?: writer_record(writer, RECORD_FINISHED_INIT, 0, NULL, 0)
				      ?: writer_finish(writer);

	writer_free(writer);
	TRY(error);
	if (lseek(sink.fd, 0, SEEK_SET))
		return error_errno("cannot read " DESCRIPTION_NAME);
	return recording_open(
		&(struct recording_options){ .fd = sink.fd, .name = sink.name, .force = true },
		&calls->description);
}

struct error *slow_calls_open(struct writer *description, uint64_t slower_than,
			      struct slow_calls **result)
{
	struct slow_calls *calls = *result = xmalloc(sizeof(*calls));

	*calls = (struct slow_calls){ slower_than, memfd_create("description", MFD_CLOEXEC),
				      .first_open = UINT64_MAX,
				      .returned.slower_than = slower_than };
	TRY(read_description(calls, description));
	calls->events =
		(struct event_index){ recording_header(calls->description), .sorts_by_time = true };
	TRY(event_index_update(&calls->events));
	event_index_seal(&calls->events);
	calls->steps = call_steps_open(calls->events.header);
	calls->pairing = call_pairing_new(take_call, calls);
	return NULL;
}

void slow_calls_free(struct slow_calls *calls)
{
	if (!calls)
		return;
	call_pairing_free(calls->pairing);
	if (calls->steps)
		call_steps_free(calls->steps);
	event_index_free(&calls->events);
	if (calls->description)
		recording_close(calls->description);
	if (calls->description_fd >= 0)
		close(calls->description_fd);
	outbuf_free(&calls->unpaired_bytes);
	vec_free(&calls->unpaired);
	vec_free(&calls->waiting);
	free(calls);
}

static bool bears_on_calls(const struct slow_calls *calls, const struct perf_event_header *header)
{
	if (header->type != PERF_RECORD_SAMPLE)
		return !is_switch_type(header->type) && !is_mmap_type(header->type);

	const struct event *event =
		event_of_sample(&calls->events, (const uint8_t *)header, header->size, false);

	/* A stack shows that an exception has ended a call, which would else seem to hang. */
	return event && (header->misc & MISC_UNWOUND || call_steps_wants(calls->steps, event));
}

static void keep_unpaired(struct slow_calls *calls, const struct perf_event_header *header,
			  uint64_t time)
{
	vec_push(&calls->unpaired, (struct unpaired_record){ time, calls->unpaired_bytes.size });
	out_bytes(&calls->unpaired_bytes, header, header->size);
}

void slow_calls_add(struct slow_calls *calls, struct bytes records)
{
	records_each(header, records)
		if (bears_on_calls(calls, header))
			keep_unpaired(calls, header,
				      sort_time(&calls->events, (const uint8_t *)header,
						header->size, false));
}

static void pair(struct slow_calls *calls, const uint8_t *bytes)
{
	struct record record;

	record_start(&record, bytes, false);

	bool is_sample = record.type == PERF_RECORD_SAMPLE;

	record.event = is_sample ? event_of_sample(&calls->events, bytes, record.size, false)
				 : event_of_side_record(&calls->events, bytes, record.size);
	if (!(is_sample ? sample_decode(&record, false) : side_record_decode(&record)))
		call_steps_feed(calls->steps, calls->pairing, &record);
}

static int compare_unpaired(const void *left, const void *right)
{
	const struct unpaired_record *a = left, *b = right;

	return ORDER(a->time, b->time) ?: ORDER(a->at, b->at);
}

static void pair_before(struct slow_calls *calls, uint64_t time)
{
	scoped(outbuf_free) struct outbuf bytes = calls->unpaired_bytes;
	typeof(calls->unpaired) records = calls->unpaired;

	calls->unpaired_bytes = (struct outbuf){ 0 };
	calls->unpaired = (typeof(records)){ 0 };
	vec_sort(&records, compare_unpaired);
	vec_each(record, &records) {
		const void *header = bytes.data + record->at;

		if (record->time < time)
			pair(calls, header);
		else
			keep_unpaired(calls, header, record->time);
	}
	vec_free(&records);
}

static void review_open_call(void *self, const struct call_step *entry)
{
	struct slow_calls *calls = self;

	if (entry->time >= calls->overdue_before && entry->time + calls->patience < calls->settled)
		vec_push(&calls->waiting, note_call(calls, entry, calls->settled, false));
	if (entry->time >= calls->let_go_before)
		calls->first_open = MIN(calls->first_open, entry->time);
}

void slow_calls_settle(struct slow_calls *calls, uint64_t time, uint64_t patience)
{
	pair_before(calls, time);
	calls->settled = time;
	calls->patience = MAX(patience, calls->slower_than);

	uint64_t hold = MAX(MIN(patience, time) * HOLD_PAST_PATIENCE, calls->slower_than);

	calls->let_go_before = MAX(calls->let_go_before, time - MIN(time, hold));
	calls->first_open = UINT64_MAX;
	call_pairing_each_open(calls->pairing, review_open_call, calls);
	calls->overdue_before = MAX(calls->overdue_before, time - MIN(time, calls->patience));
}

void slow_calls_finish(struct slow_calls *calls, uint64_t time)
{
	pair_before(calls, UINT64_MAX);
	call_pairing_finish(calls->pairing, call_steps_end(calls->steps, time));
	calls->first_open = UINT64_MAX;
}

bool slow_calls_want_file(const struct slow_calls *calls)
{
	return calls->waiting.count;
}

uint64_t slow_calls_needed_since(const struct slow_calls *calls)
{
	uint64_t time = calls->first_open;

	vec_each(call, &calls->waiting)
		time = MIN(time, call->start);
	return time;
}

/* A call that was overdue, and then returned in time for the same file, counts once. */
static bool returns_before(const struct slow_calls *calls, const struct noted_call *overdue,
			   uint64_t end)
{
	for (const struct noted_call *call = overdue + 1; call <= &vec_last(&calls->waiting);
	     call++)
		if (call->start == overdue->start && call->tid == overdue->tid)
			return call->end < end;
	return false;
}

struct slow_call_tally slow_calls_take(struct slow_calls *calls, uint64_t start, uint64_t end)
{
	struct slow_call_tally tally = { .slower_than = calls->slower_than };
	size_t left = 0;

	vec_each(call, &calls->waiting) {
		if (call->end >= end)
			calls->waiting.items[left++] = *call;
		else if (call->has_returned || !returns_before(calls, call, end))
			tally_add(&tally, call);
	}
	calls->waiting.count = left;
	tally.lacks_start = tally.count && tally.slowest.start < start;
	return tally;
}

uint64_t slow_calls_count(const struct slow_calls *calls)
{
	return calls->slow_count;
}

struct slow_call_tally slow_calls_returned(const struct slow_calls *calls)
{
	return calls->returned;
}
