#include "rewrite/record/drain.h"

#include <fnmatch.h>
#include <unistd.h>

#include "base/text.h"
#include "capture/host_description.h"
#include "capture/open.h"
#include "format/jit_records.h"
#include "rewrite/record/drained_records.h"

enum {
	/* Room goes back to the kernel this often, and what was scanned is still in the cache. */
	STEP_SIZE = 256 << 10,
	/* A reader holds a round back until the next one ends, even if that is empty. */
	MARKS_AFTER_RECORDS = 2,
	THREADS_PER_ROUND = 32, /* that are read from /proc, while the rings fill */
	PREFETCH_DISTANCE = 1024,
};

/* What every sample starts with, after its header and, with several events, its id. */
struct sample_start {
	uint64_t ip;
	uint32_t pid, tid;
	uint64_t time;
};

static bool may_take_snapshots(const struct recorded_events *events)
{
	const struct perf_event_attr *last = &vec_last(&events->sampling.all).attr;

	return events->target.kind != TARGET_CPUS &&
	       (last->context_switch || !events->sampling.all.items->attr.enable_on_exec);
}

static struct unwind_result unwind_snapshot(void *self, uint32_t pid, struct unwind_input *stack,
					    uint64_t *ips, size_t most)
{
	struct drain *drain = self;

	drain->failure = drain->failure ?: drain_tracking(drain);
	if (drain->queue)
		unwind_queue_settle(drain->queue);
	return sample_unwinder_unwind(drain->unwinder, (pid_t)pid, stack, ips, most);
}

void drain_init(struct drain *drain, struct recorded_events *events, struct record_output *output,
		struct mapped_files *files)
{
	drain->events = events;
	drain->output = output;
	drain->files = files;
	drain->first_time = UINT64_MAX;
	drain->own_pid = events->leaving_dwell_out.count ? (uint32_t)getpid() : UINT32_MAX;
	drain->last_pid = UINT32_MAX;
	drain->is_sampling = events->sampling.all.items->attr.enable_on_exec;
	drain->first_cycles = cycle_clock_read(events->sampling.all.items->attr.clockid);
	signal_cut_init(&drain->cut, events);
	context_init(&drain->context, events);
	entry_clocks_init(&drain->clocks, &events->sampling, &events->target);
	if (events_are_unwound(events) || may_take_snapshots(events)) {
		drain->unwinder = sample_unwinder_new(events, files);
		drain->schedstat.snapshots.unwinder =
			(struct snapshot_unwinder){ unwind_snapshot, drain };
	}
	if (events_are_unwound(events))
		drain->queue = unwind_queue_new(drain->unwinder);
}

static void stop_unwinding(struct drain *drain)
{
	unwind_queue_free(drain->queue);
	sample_unwinder_free(drain->unwinder);
	drain->queue = NULL;
	drain->unwinder = NULL;
	drain->schedstat.snapshots.unwinder = (struct snapshot_unwinder){ 0 };
}

void drain_free(struct drain *drain)
{
	stop_unwinding(drain);
	error_free(drain->failure);
	vec_free(&drain->heads);
	outbuf_free(&drain->names);
	signal_cut_free(&drain->cut);
	context_free(&drain->context);
	runtime_files_free(&drain->runtimes);
	schedstat_free(&drain->schedstat);
	outbuf_free(&drain->side);
	entry_clocks_free(&drain->clocks);
}

static struct error *write_out(struct drain *drain, const void *records, size_t size)
{
	return writer_write(drain->output->writer, records, size);
}

static struct error *put(struct drain *drain, const void *records, size_t size)
{
	struct bytes kept =
		signal_cut_apply(&drain->cut, (struct bytes){ records, size }, &drain->samples);

	if (kept.size)
		drain->marks_due = MARKS_AFTER_RECORDS;
	if (!drain->queue)
		return write_out(drain, kept.data, kept.size);
	unwind_queue_add(drain->queue, kept);
	return NULL;
}

/* How much may be written in one step, if `needed` bytes fit at all; otherwise 0. */
static struct error *find_room(struct drain *drain, size_t needed, size_t *room)
{
	uint64_t left = record_output_room(drain->output);

	if (left < needed) { /* What is held may compress to less. */
		TRY(writer_flush(drain->output->writer));
		left = record_output_room(drain->output);
	}
	drain->is_full |= left < needed;
	*room = drain->is_full ? 0 : MIN(left, STEP_SIZE);
	return NULL;
}

static struct error *write_round_mark(struct drain *drain)
{
	size_t room;

	TRY(find_room(drain, RECORD_HEADER_SIZE, &room));
	return room ? writer_record(drain->output->writer, RECORD_FINISHED_ROUND, 0, NULL, 0)
		    : NULL;
}

/* For records that were counted, with no regard to room, when they were drained. */
static struct error *write_what_fits(struct drain *drain, struct bytes records)
{
	size_t room = 0, size = 0;

	records_each(header, records) {
		if (size + header->size > room && !drain->is_full) {
			TRY(write_out(drain, (const uint8_t *)header - size, size));
			size = 0;
			TRY(find_room(drain, header->size, &room));
		}
		if (drain->is_full)
			drain->samples -= header->type == PERF_RECORD_SAMPLE;
		else
			size += header->size;
	}
	return size ? write_out(drain, records.data + records.size - size, size) : NULL;
}

static struct error *write_names(struct drain *drain)
{
	drain->names.size = 0;
	sample_unwinder_take_names(drain->unwinder, &drain->names);
	return write_what_fits(drain, outbuf_bytes(&drain->names));
}

static struct error *write_queued(struct drain *drain)
{
	for (struct unwound_round round; unwind_queue_take(drain->queue, &round);) {
		TRY(write_names(drain));
		drain->late_samples += drain->is_full ? 0 : round.late_samples;
		TRY(write_what_fits(drain, round.records));
		if (round.is_whole)
			TRY(write_round_mark(drain));
	}
	return write_names(drain);
}

struct error *drain_flush(struct drain *drain)
{
	if (!drain->queue)
		return NULL;
	unwind_queue_settle(drain->queue);
	return write_queued(drain);
}

struct error *drain_finish(struct drain *drain)
{
	struct error *error = drain_flush(drain);

	drain->names.size = 0;
	if (drain->unwinder && !error)
		sample_unwinder_take_last_names(drain->unwinder, &drain->names);
	stop_unwinding(drain);
	return error ?: write_what_fits(drain, outbuf_bytes(&drain->names));
}

static void see_side_record(struct drain *drain, struct perf_event_header *header)
{
	const struct task_head *task = container_of(header, const struct task_head, header);

	context_see_record(&drain->context, header);
	runtime_files_see_record(&drain->runtimes, header);
	schedstat_see_record(&drain->schedstat, header);
	probe_anchors_see_record(&drain->events->anchors, header);
	thread_counts_see_record(&drain->events->counts, header);
	cpu_paths_see_side_record(&drain->events->paths, header);
	if (header->type == PERF_RECORD_LOST)
		drain->lost.names += container_of(header, const struct lost_head, header)->count;
	else if (header->type == PERF_RECORD_FORK && drain->files)
		mapped_files_see_fork(drain->files, task->pid, task->parent_pid);
}

static bool maps_jitdump(const struct perf_event_header *header)
{
	const char *path = (const char *)header + sizeof(struct mmap2_head);

	return header->type == PERF_RECORD_MMAP2 && ends_with(path, ".dump") &&
	       !fnmatch(JITDUMP_PATTERN, path, 0);
}

/* Whether a dump is timed in cycles cannot be told yet: its header may be in a buffer. */
static struct error *write_cycle_clock(struct drain *drain)
{
	scoped(outbuf_free) struct outbuf record = { 0 };
	size_t room;

	describe_cycle_clock(&record, drain->events->sampling.all.items->attr.clockid,
			     drain->first_cycles);
	TRY(find_room(drain, record.size, &room));
	return room && record.size && !drain->cut.time ? put(drain, record.data, record.size)
						       : NULL;
}

struct error *drain_side_records(struct drain *drain, struct outbuf *records)
{
	size_t size = records->size, room;
	bool has_jitdump = false;

	records->size = 0;
	for (size_t at = 0; at < size;) {
		struct perf_event_header *header = (struct perf_event_header *)(records->data + at);

		see_side_record(drain, header);
		has_jitdump |= maps_jitdump(header);
		at += header->size;
	}
	/* A file may be found through a parent, whose fork can lie in a later CPU's ring. */
	for (size_t at = 0; at < size && drain->files;) {
		struct mmap2_head *map = (struct mmap2_head *)(records->data + at);

		if (map->header.type == PERF_RECORD_MMAP2) {
			if (drain->events->options->caches_all)
				mapped_files_see_sample(drain->files, map->pid);
			mapped_files_see_map(drain->files, map, (const char *)(map + 1));
		}
		at += map->header.size;
	}
	if (!size)
		return NULL;
	if (has_jitdump)
		TRY(write_cycle_clock(drain));
	if (drain->unwinder && !drain->queue) {
		sample_unwinder_learn(drain->unwinder,
				      (struct bytes){ (const uint8_t *)records->data, size });
		sample_unwinder_end_round(drain->unwinder);
	}
	TRY(find_room(drain, size, &room));
	return room ? put(drain, records->data, size) : NULL;
}

static size_t record_size(const uint8_t *record)
{
	return ((const struct perf_event_header *)record)->size;
}

static struct error *empty_tracking_rings(struct drain *drain)
{
	vec_each(ring, &drain->events->tracking_rings)
		drain->owes_names |= take_tracking_records(drain->events, ring,
							   (uint8_t *)drain->spare, &drain->side);
	return drain_side_records(drain, &drain->side);
}

struct error *drain_tracking(struct drain *drain)
{
	TRY(empty_tracking_rings(drain));
	if (context_read_arguments(&drain->context))
		TRY(empty_tracking_rings(drain));
	context_take(&drain->context, &drain->side);
	return drain_side_records(drain, &drain->side);
}

/* The kernel's filter knows only the main thread, and only in the first pid namespace. */
static bool is_left_out(const struct drain *drain, const uint64_t *body,
			const struct sample_start *sample)
{
	const struct recorded_events *events = drain->events;

	if (!events->leaving_dwell_out.count ||
	    (events->kernel_leaves_out_main_thread && sample->tid == sample->pid))
		return false;
	return (const void *)body == sample || intmap_get(&events->leaving_dwell_out, *body);
}

/*
 * Counts the whole records at the start of `run`, and returns their size. It stops before a sample
 * that is to be left out, whose size it gives.
 */
static size_t scan(struct drain *drain, struct ring *ring, struct bytes run, size_t *left_out)
{
	const size_t id_words = !!(recorded_sample_type(drain->events) & PERF_SAMPLE_IDENTIFIER);
	size_t at = 0;

	for (size_t size; at + RECORD_HEADER_SIZE <= run.size; at += size) {
		const struct perf_event_header *header = (const void *)(run.data + at);
		const uint64_t *body = (const uint64_t *)(header + 1);
		const struct sample_start *sample = (const void *)(body + id_words);

		__builtin_prefetch(run.data + at + PREFETCH_DISTANCE);
		size = header->size;
		if (at + size > run.size)
			break;
		if (unlikely(header->type != PERF_RECORD_SAMPLE)) {
			if (header->type == PERF_RECORD_LOST)
				ring->lost_told +=
					container_of(header, const struct lost_head, header)->count;
			else if (header->type == PERF_RECORD_READ)
				thread_counts_see_record(&drain->events->counts, header);
			continue;
		}
		if (unlikely(sample->pid == drain->own_pid) && is_left_out(drain, body, sample)) {
			*left_out = size;
			break;
		}
		if (unlikely(sample->pid != drain->last_pid) && drain->files)
			mapped_files_see_sample(drain->files, sample->pid);
		drain->last_pid = sample->pid;
		drain->samples++;
		ring->last_time = sample->time;
		drain->first_time = MIN(drain->first_time, sample->time);
		drain->last_time = MAX(drain->last_time, sample->time);
	}
	return at;
}

/*
 * The unwinder takes the samples of all rings in time order, and then cannot go back. So each ring
 * is drained up to the same moment, which comes before the maps are drained.
 */
static void note_heads(struct drain *drain)
{
	drain->heads.count = 0;
	vec_each(ring, &drain->events->sample_rings)
		vec_push(&drain->heads, ring_head(ring));
}

static struct error *drain_samples(struct drain *drain, struct ring *ring)
{
	uint64_t tail = ring_tail(ring), head = ring_head(ring);

	/* A loss is told to begin after the last sample that was drained, so leave none before it.
	 */
	if (drain->queue && ring_may_have_filled(ring, tail, UINT16_MAX))
		TRY(drain_tracking(drain));
	else if (drain->queue)
		head = drain->heads.items[ring - drain->events->sample_rings.items];

	for (struct bytes run; (run = ring_peek(ring, head, (uint8_t *)drain->spare)).size;) {
		size_t room, left_out = 0;

		TRY(find_room(drain, record_size(run.data), &room));
		if (!room)
			break;
		run.size = MIN(run.size, room);

		size_t size = scan(drain, ring, run, &left_out);

		run.size = size;
		run = entry_clocks_merge(&drain->clocks, ring, run, &drain->samples);
		cpu_paths_see_samples(&drain->events->paths, run);
		TRY(put(drain, run.data, run.size));
		ring_release(ring, size + left_out);
	}
	if (!ring_may_have_filled(ring, tail, UINT16_MAX))
		return NULL;
	ring->has_filled = true;
	if (head != tail)
		tell_loss_start(drain->events, ring, &drain->side);
	return drain_side_records(drain, &drain->side);
}

static struct error *drain_cpu_paths(struct drain *drain)
{
	struct cpu_paths *paths = &drain->events->paths;

	if (!paths->rings.count)
		return NULL;
	cpu_paths_empty_rings(paths, (uint8_t *)drain->spare);
	TRY(drain_tracking(drain));

	struct bytes passed = sieve_end_round(&paths->sieve);

	records_each(header, passed) {
		const struct identified_sample *sample = (const void *)header;

		drain->samples++;
		drain->first_time = MIN(drain->first_time, sample->time);
		drain->last_time = MAX(drain->last_time, sample->time);
		drain->marks_due = MARKS_AFTER_RECORDS;
	}
	return drain->queue ? put(drain, passed.data, passed.size) : write_what_fits(drain, passed);
}

/* Where the unwinder serves snapshots alone, maps are followed only while more of those may come.
 */
static struct error *write_snapshots_names(struct drain *drain)
{
	const struct snapshotter *snapshots = &drain->schedstat.snapshots;

	if (!drain->is_sampling || snapshots->owed.count || snapshots->stands_in_for_samples ||
	    (snapshots->watched_since && drain->events->options->series.viewer))
		return write_names(drain);
	return drain_finish(drain);
}

static struct error *empty_rings(struct drain *drain)
{
	struct error *failure = drain->failure;

	drain->failure = NULL;
	TRY(failure);
	if (drain->queue)
		note_heads(drain);
	else if (drain->unwinder)
		TRY(write_snapshots_names(drain));
	TRY(drain_tracking(drain));
	TRY(drain_side_records(drain, &drain->schedstat.records));
	drain->lost.samples = 0;
	vec_each(ring, &drain->events->sample_rings) {
		TRY(drain_samples(drain, ring));
		drain->lost.samples += ring->lost_told;
	}
	/* A live view would otherwise never again show a thread that stays blocked. */
	if (drain->events->options->series.viewer &&
	    drain->lost.samples > drain->lost_before_snapshots &&
	    snapshots_renew(&drain->schedstat.snapshots, drain->events))
		drain->lost_before_snapshots = drain->lost.samples;
	TRY(drain_cpu_paths(drain));
	context_end_round(&drain->context);
	if (drain->marks_due) {
		drain->marks_due--;
		if (drain->queue)
			unwind_queue_submit(drain->queue, true);
		else
			TRY(write_round_mark(drain));
	}
	if (drain->queue)
		TRY(write_queued(drain));
	return writer_flush(drain->output->writer);
}

static struct error *describe_processes(struct drain *drain, bool is_repair)
{
	const struct recorded_events *events = drain->events;
	pid_list pids = target_processes_now(&events->target);
	struct error *error = NULL;

	for (size_t i = 0; i < pids.count && !error; i++) {
		uint64_t time = is_repair ? recorded_time_now(events) : 0;

		describe_process(&drain->side, pids.items[i], time, recorded_sample_type(events),
				 events->tracking.all.items->attr.mmap_data);
		if (events->options->namespaces)
			describe_namespaces(&drain->side, pids.items[i], time,
					    recorded_sample_type(events));
		error = drain_side_records(drain, &drain->side);
		if (!error && is_repair && i % THREADS_PER_ROUND == THREADS_PER_ROUND - 1)
			error = empty_rings(drain);
	}
	vec_free(&pids);
	return error;
}

struct error *drain_running_processes(struct drain *drain)
{
	return describe_processes(drain, false);
}

struct error *drain_round(struct drain *drain)
{
	TRY(empty_rings(drain));
	if (drain->files)
		mapped_files_end_round(drain->files);
	if (!drain->owes_names)
		return NULL;
	drain->owes_names = false;
	return describe_processes(drain, true);
}

static struct error *mark_threads(struct drain *drain, size_t most)
{
	const struct recorded_events *events = drain->events;
	uint64_t now = recorded_time_now(drain->events);

	if (events->target.kind == TARGET_CPUS ||
	    events->target.cpus.count < events->tracked.cpus.count)
		return NULL;

	thread_list threads = target_threads_now(&events->target);
	struct error *error = NULL;

	for (size_t i = 0; i < threads.count && most && !error; i++) {
		if (i % THREADS_PER_ROUND == THREADS_PER_ROUND - 1) {
			error = drain_round(drain);
			now = recorded_time_now(drain->events);
		}
		most -= mark_thread_watched(&drain->side, threads.items[i].tid, now,
					    recorded_sample_type(events));
	}
	vec_free(&threads);
	return error ?: drain_side_records(drain, &drain->side);
}

struct error *drain_start_marks(struct drain *drain)
{
	context_start_descriptors(&drain->context);
	TRY(mark_threads(drain, SIZE_MAX));
	drain->is_sampling = true;
	return NULL;
}

struct error *drain_end_mark(struct drain *drain)
{
	return mark_threads(drain, 1);
}

struct error *drain_thread_counts(struct drain *drain)
{
	const struct recorded_events *events = drain->events;
	bool is_whole = true;

	for (size_t i = 0; i < events->listed; i++)
		is_whole &= thread_counts_finish(&events->counts, &events->sampling.all.items[i],
						 &events->target, recorded_time_now(events),
						 &drain->side);
	if (!is_whole)
		report_warning(events->options->reporter,
			       "-s has counts only for threads that both started and ended while "
			       "recording, as the kernel adds the rest together; -i gives those of "
			       "the first threads");
	return drain_side_records(drain, &drain->side);
}

struct error *drain_losses(struct drain *drain)
{
	drain->lost = tell_final_losses(drain->events, &drain->side);
	return put(drain, drain->side.data, drain->side.size);
}
