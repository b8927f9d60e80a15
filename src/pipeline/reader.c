#include "pipeline/reader.h"

#include "base/threads.h"

/* A batch and its output should stay in one core's cache from reading to writing. */
enum {
	BATCH_SAMPLES = 1024,
	BATCH_BYTES = 1 << 19,
	/* A shorter streak is not worth a batch of its own, in which it could pass others. */
	SHORTEST_OWN_BATCH = 128,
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
	/* Sums are few, so they can wait for their names, and the file is read only once. */
	reader->defers_names = reader->is_loading_ahead && reader->demand.takes_sums;
	if (reader->defers_names)
		return;
	while (reader->is_loading_ahead && !atomic_load(&reader->has_loaded) &&
	       recording_scan_ahead(reader->recording))
		;
	if (reader->is_loading_ahead)
		warm_up_run(&reader->warm_up, reader->demand.needs, &reader->has_loaded);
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
	struct task *task =
		reader->demand.ignores_machine ? NULL : machine_apply(&reader->machine, &record);

	if (task)
		names_pass_see(&reader->names, &record);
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

void reader_start(struct batch_reader *reader, unsigned workers)
{
	recording_prepare(reader->recording, workers, reader->demand.order != ORDER_TOTAL);
	reader->mark = recording_mark(reader->recording);
}

/* Takes the record that is in the place after the list's last. `task` is a sample's. */
ALWAYS_INLINE void take_record(struct batch_reader *reader, sample_list *samples, struct task *task)
{
	struct sample *sample = &samples->items[samples->count];
	const struct record *record = &sample->record;

	if (unlikely(!task)) {
		samples->count += take_side_record(reader, sample);
		return;
	}
	note_time(reader->quality, record->time);
	if (unlikely(event_has(record->event, PERF_SAMPLE_READ) && !reader->demand.whole_groups)) {
		take_group(reader, task, samples);
		return;
	}
	machine_place(&reader->machine, task, sample);
	reader->quality->samples++;
	samples->count += reader->demand.needs[record->event->index] != NEED_NOTHING;
}

static void take_streak(struct batch_reader *reader, struct streak *streak)
{
	machine_place(&reader->machine, streak->task, &streak->first);
	/* What lies at an address of JIT code depends on the time. */
	if (reader->demand.takes_sums)
		streak->summed = reader->machine.has_jit ? SUM_KERNELS : SUM_ALL;
	streaks_open(&reader->open, reader->recording, streak, &reader->waiting);
}

/* For a record that opens or closes a streak. What comes of it waits its turn. */
static NEVER_INLINE void take_among_streaks(struct batch_reader *reader, sample_list *samples,
					    struct task *task, bool is_streak)
{
	struct streak streak = { samples->items[samples->count], .task = task };
	size_t count = samples->count;

	if (is_streak)
		streak.run = recording_take_streak(reader->recording);
	if (!task)
		streaks_close_all(&reader->open, reader->recording, &reader->waiting);
	else if (task->open_streak)
		streaks_close_of(&reader->open, reader->recording, task, &reader->waiting);
	if (task && is_streak) {
		take_streak(reader, &streak);
		return;
	}
	take_record(reader, samples, task);
	if (samples->count > count)
		vec_push(&reader->waiting, (struct streak){ samples->items[--samples->count] });
}

/* What a batch holds. */
struct fullness {
	size_t samples; /* besides those in its list of single ones */
	size_t bytes;
};

static void move_singles(struct raw_batch *raw, struct fullness *fullness)
{
	vec_each(sample, &raw->samples)
		vec_push(&raw->streaks, (struct streak){ *sample });
	fullness->samples += raw->samples.count;
	raw->samples.count = 0;
}

static void add_streak(struct batch_reader *reader, struct raw_batch *raw,
		       const struct streak *streak, struct fullness *fullness)
{
	move_singles(raw, fullness);
	vec_push(&raw->streaks, *streak);
	fullness->samples += streak->run.streak_length;
	fullness->bytes += (size_t)(streak->run.end - streak->run.pos);
	reader->quality->samples += streak->run.streak_length;
	note_time(reader->quality, streak->run.time);
	note_time(reader->quality, streak->run.last_time);
}

static bool is_full(const struct raw_batch *raw, const struct fullness *fullness)
{
	return raw->samples.count + fullness->samples >= BATCH_SAMPLES ||
	       fullness->bytes >= BATCH_BYTES;
}

/* Returns whether the batch is complete. If it is not, nothing waits any more. */
static bool add_waiting(struct batch_reader *reader, struct raw_batch *raw, struct batch *batch,
			struct fullness *fullness)
{
	while (reader->waiting.count && !is_full(raw, fullness) && !batch->thread) {
		const struct streak *streak = &reader->waiting.items[reader->next_waiting];

		if (reader->demand.order == ORDER_BY_THREAD &&
		    streak->run.streak_length >= SHORTEST_OWN_BATCH) {
			if (raw->samples.count || raw->streaks.count)
				return true;
			batch->thread = streak->first.thread;
			batch->is_concurrent = streak->task->has_had_batch;
			streak->task->has_had_batch = true;
		}
		if (streak->run.streak_length)
			add_streak(reader, raw, streak, fullness);
		else
			vec_push(&raw->samples, streak->first);
		if (++reader->next_waiting == reader->waiting.count)
			reader->next_waiting = reader->waiting.count = 0;
	}
	return batch->thread || is_full(raw, fullness);
}

static struct error *read_records(struct batch_reader *reader, struct raw_batch *raw,
				  struct batch *batch, struct fullness *fullness)
{
	sample_list *samples = &raw->samples;

	while (!is_full(raw, fullness)) {
		struct record *record = &samples->items[samples->count].record;
		enum read_state state;

		TRY(recording_next(reader->recording, record, &state));
		if (unlikely(state > READ_STREAK)) {
			reader->end_state = state;
			streaks_close_all(&reader->open, reader->recording, &reader->waiting);
			add_waiting(reader, raw, batch, fullness);
			break;
		}

		struct task *task =
			likely(record->type == PERF_RECORD_SAMPLE)
				? machine_task(&reader->machine, record->pid, record->tid)
				: NULL;

		if (unlikely(state == READ_STREAK) && task &&
		    !machine_is_settled(&reader->machine, task, record))
			continue;
		fullness->bytes += record->size;
		if (likely(state == READ_RECORD &&
			   !(task ? task->open_streak : reader->open.all.count))) {
			take_record(reader, samples, task);
			continue;
		}
		take_among_streaks(reader, samples, task, state == READ_STREAK);
		if (add_waiting(reader, raw, batch, fullness))
			break;
	}
	return check_machine_size(reader);
}

struct error *reader_fill(struct batch_reader *reader, struct raw_batch *raw, struct batch *batch,
			  enum read_state *state)
{
	struct fullness fullness = { 0 };

	raw->samples.count = raw->streaks.count = 0;
	vec_reserve(&raw->samples, BATCH_SAMPLES);
	*batch = (struct batch){ .number = reader->batch_count++, .slot = batch->slot };

	bool reads =
		!add_waiting(reader, raw, batch, &fullness) && reader->end_state == READ_RECORD;
	struct error *error = reads ? read_records(reader, raw, batch, &fullness) : NULL;
	uint64_t mark = recording_mark(reader->recording);

	if (raw->streaks.count)
		move_singles(raw, &fullness);
	/* What still waits was read in the latest call that read at all. */
	if (!reader->waiting.count)
		reader->mark = mark;
	else if (reads)
		reader->mark = mark - 1;
	raw->mark = reader->mark;
	*state = reader->waiting.count ? READ_RECORD : reader->end_state;
	if (*state == READ_IDLE)
		reader->end_state = READ_RECORD;
	batch->is_idle = !error && *state == READ_IDLE;
	return error;
}

static struct error *decode_streak(const struct batch_reader *reader, const struct streak *streak,
				   sample_list *samples)
{
	struct sample *first = samples->items + samples->count, *kept = first;
	const struct sample placed = streak->first;
	size_t count;

	TRY(recording_decode_streak(reader->recording, &streak->run, streak->summed, &first->record,
				    sizeof(*first), &count));
	for (const struct sample *at = first; at < first + count; at++) {
		if (unlikely(!reader->demand.needs[at->record.event->index]))
			continue;
		if (kept != at)
			kept->record = at->record;
		kept->thread = placed.thread;
		kept->comm = placed.comm;
		kept->user_maps = placed.user_maps;
		kept->kernel_maps = placed.kernel_maps;
		kept->frame = NULL;
		kept++->stack = NULL;
	}
	samples->count += (size_t)(kept - first);
	return NULL;
}

struct error *reader_complete(const struct batch_reader *reader, struct raw_batch *raw,
			      struct batch *batch)
{
	vec_each(streak, &raw->streaks) {
		vec_reserve(&raw->samples, raw->samples.count + streak->run.streak_length + 1);
		if (streak->run.streak_length)
			TRY(decode_streak(reader, streak, &raw->samples));
		else
			vec_push(&raw->samples, streak->first);
	}
	batch->samples = raw->samples.items;
	batch->count = raw->samples.count;
	return NULL;
}

void reader_finish(struct batch_reader *reader)
{
	if (reader->is_loading_ahead) {
		binary_stop_loading(reader->loading);
		pthread_join(reader->loader, NULL);
	}
	reader->is_loading_ahead = false;
	/* After a failure. They hold on to their chunks. */
	streaks_close_all(&reader->open, reader->recording, &reader->waiting);
	vec_free(&reader->open.all);
	vec_free(&reader->waiting);
	reader->quality->samples -= recording_finish(reader->recording);

	struct losses losses = loss_tally_sum(&reader->losses, recording_header(reader->recording));

	reader->quality->lost = losses.samples;
	reader->quality->lost_side_records = losses.side_records;
	reader->quality->doubted_samples = reader->machine.doubted_samples;
}
