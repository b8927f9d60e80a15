#include "pipeline/reader.h"

#include "base/threads.h"

/* A batch and its output should stay in one core's cache from reading to writing. */
enum {
	BATCH_SAMPLES = 1024,
	BATCH_BYTES = 1 << 19
};

/* Each is remembered to the end, so these bound the memory of the recorded machine's state. */
enum {
	MAX_THREADS = 1 << 23,
	MAX_MAPPINGS = 1 << 25,
};

static void *load_symbols(void *argument)
{
	struct batch_reader *reader = argument;

	binary_load(reader->loading);
	atomic_store(&reader->has_loaded, true);
	return NULL;
}

/* Workers would all stop at the first kernel address, so meanwhile the reader scans instead. */
static void load_kernel_ahead(struct batch_reader *reader)
{
	reader->may_load_ahead = false;
	reader->loading = reader->machine.mappings.kernel;
	reader->is_loading_ahead = thread_start(&reader->loader, load_symbols, reader);
	while (reader->is_loading_ahead && !atomic_load(&reader->has_loaded) &&
	       recording_scan_ahead(reader->recording))
		;
}

static void note_time(struct quality *quality, uint64_t time)
{
	if (likely(time && time < OFF_CPU_TOTALS_TIME)) {
		quality->first_time = MIN(quality->first_time, time);
		quality->last_time = MAX(quality->last_time, time);
	}
}

static NEVER_INLINE bool take_side_record(struct batch_reader *reader, struct sample *sample)
{
	const struct record record = sample->record;
	struct task *task = machine_apply(&reader->machine, &record);

	loss_tally_add(&reader->losses, &record);
	note_time(reader->quality, record.time);
	if (reader->may_load_ahead && reader->machine.mappings.kernel)
		load_kernel_ahead(reader);
	if (!reader->demand.records[record.type])
		return false;
	if (task)
		machine_place(&reader->machine, task, sample);
	else
		*sample = (struct sample){ record };
	return true;
}

static NEVER_INLINE void take_group(struct batch_reader *reader, struct task *task,
				    sample_list *samples)
{
	const struct header *header = recording_header(reader->recording);
	struct sample leader = samples->items[samples->count];
	struct sample_details details;

	machine_place(&reader->machine, task, &leader);
	sample_details(&leader.record, &details);
	for (size_t i = 0; i < details.read.count; i++) {
		struct sample member = leader;

		if (!group_reads_member(&reader->groups, header, &details.read, i, &member.record))
			continue;
		reader->quality->samples++;
		if (reader->demand.needs[member.record.event->index])
			vec_push(samples, member);
	}
}

static struct error *check_machine_size(const struct batch_reader *reader)
{
	const uint64_t *records = recording_totals(reader->recording)->records;
	const char *name = recording_header(reader->recording)->name;

	if (reader->machine.thread_count > MAX_THREADS)
		return error_new("%s: it has more threads than the limit of %d", name, MAX_THREADS);
	if (records[PERF_RECORD_MMAP] + records[PERF_RECORD_MMAP2] > MAX_MAPPINGS)
		return error_new("%s: it has more mappings than the limit of %d", name,
				 MAX_MAPPINGS);
	return NULL;
}

struct error *reader_fill(struct batch_reader *reader, sample_list *samples, enum read_state *state)
{
	samples->count = 0;
	vec_reserve(samples, BATCH_SAMPLES);
	for (size_t bytes = 0; samples->count < BATCH_SAMPLES && bytes < BATCH_BYTES;) {
		struct sample *sample = &samples->items[samples->count];
		const struct record *record = &sample->record;

		TRY(recording_next(reader->recording, &sample->record, state));
		if (unlikely(*state != READ_RECORD))
			break;
		bytes += record->size;
		if (unlikely(record->type != PERF_RECORD_SAMPLE)) {
			samples->count += take_side_record(reader, sample);
			continue;
		}

		struct task *task = machine_task(&reader->machine, record->pid, record->tid);

		note_time(reader->quality, record->time);
		if (unlikely(event_has(record->event, PERF_SAMPLE_READ) &&
			     !reader->demand.whole_groups)) {
			take_group(reader, task, samples);
			continue;
		}
		machine_place(&reader->machine, task, sample);
		reader->quality->samples++;
		samples->count += reader->demand.needs[record->event->index] != NEED_NOTHING;
	}
	return check_machine_size(reader);
}

void reader_finish(struct batch_reader *reader)
{
	if (reader->is_loading_ahead)
		pthread_join(reader->loader, NULL);
	reader->is_loading_ahead = false;

	struct losses losses = loss_tally_sum(&reader->losses, recording_header(reader->recording));

	reader->quality->lost = losses.samples;
	reader->quality->lost_side_records = losses.side_records;
	reader->quality->doubted_samples = reader->machine.doubted_samples;
}
