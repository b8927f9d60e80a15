#include "rewrite/record/process_context.h"

#include <fcntl.h>
#include <unistd.h>

#include "base/files.h"
#include "capture/host_description.h"
#include "capture/open_files.h"
#include "capture/runtime_support.h"
#include "format/losses.h"
#include "rewrite/record/record_times.h"

enum {
	LARGEST_PAYLOAD = 32 << 10,
	/* An exec is told before its arguments are in place, and nothing need follow it. */
	RETRY_MS = 2,
	MOST_TRIES = 200,
	TURN_MS = 10,
	LONGEST_TURN_US = 2000,
	REST_PER_WORK = 50, /* so descriptors take 2% of a CPU at most */
	/* Even if nothing changed: a reader forgets them at a loss, or starts in a later file. */
	RETELL_MS = 250,
};

struct context_process {
	pid_t pid;
	uint64_t since; /* its latest fork, exec or exit */
	bool has_ended, is_in_doubt, is_pending;

	enum {
		READING_NOT_DUE,
		READING_DUE,
		READING_DONE
	} reading;
	unsigned tries;
	uint64_t read_at;
	struct outbuf words;

	struct open_files files;
	uint64_t told_hash, told_at;
	bool has_just_changed; /* so a reader may not have believed them, and is told once more */
};

void context_init(struct process_context *context, const struct recorded_events *events)
{
	const struct target *target = &events->target;

	context->events = events;
	/* A thread that is not watched could close any of them unseen. */
	if (target->kind == TARGET_TASKS && !target->processes.count)
		return;
	vec_each(event, &events->sampling.all)
		context->wants_descriptors |= event_tells_descriptors(&event->attr);
}

static void free_process(struct context_process *process)
{
	outbuf_free(&process->words);
	open_files_free(&process->files);
	free(process);
}

void context_free(struct process_context *context)
{
	intmap_each(slot, &context->processes)
		free_process(slot->value);
	intmap_free(&context->processes);
	vec_free(&context->news);
	vec_free(&context->pending);
	vec_free(&context->ended);
	vec_free(&context->turns);
	outbuf_free(&context->records);
}

static struct state_head head_for(const struct context_process *process, uint16_t misc)
{
	return (struct state_head){ { PERF_RECORD_READ, misc },
				    (uint32_t)process->pid,
				    (uint32_t)process->pid,
				    .version = CONTEXT_VERSION };
}

/* Empties `record`. */
static void put_record(struct process_context *context, const struct context_process *process,
		       struct outbuf *record, uint64_t time)
{
	out_repeat(record, '\0', (ptrdiff_t)(-record->size % sizeof(uint64_t)));
	side_record(
		&context->records, record->data, record->size, NULL,
		recorded_sample_type(context->events),
		&(struct trailer){ (uint32_t)process->pid, (uint32_t)process->pid, .time = time });
	record->size = 0;
}

/* They go right after their exec, unless a reader has passed that: it holds one round back. */
static void put_arguments(struct process_context *context, struct context_process *process,
			  bool is_read, uint64_t before)
{
	scoped(outbuf_free) struct outbuf record = { 0 };
	struct arguments_head head = { head_for(process, MISC_ARGUMENTS | MISC_STATE),
				       ARGUMENTS_MISSED };
	uint64_t time = MAX(process->since + !!process->since, context->round_times[1]);

	if (is_read) {
		if (context->events->options->runtime_names)
			runtime_support_hide_words(&process->words);
		head.size = (uint32_t)MIN(process->words.size, LARGEST_PAYLOAD);
		head.outcome = head.size < process->words.size ? ARGUMENTS_CUT : ARGUMENTS_WHOLE;
	}
	head.state.scope = STATE_OF_PROGRAM;
	head.state.flags = STATE_INHERITED;
	out_bytes(&record, &head, sizeof(head));
	if (is_read)
		out_bytes(&record, process->words.data, head.size);
	if (time < before)
		put_record(context, process, &record, time);
	process->reading = READING_NOT_DUE;
	outbuf_free(&process->words);
}

/* Ends the process's program at `time`. NULL if something later is known of that pid already. */
static struct context_process *turn_over(struct process_context *context, uint32_t pid,
					 uint64_t time)
{
	struct context_process *process = intmap_get(&context->processes, pid);

	if (!process) {
		process = xcalloc(1, sizeof(*process));
		process->pid = (pid_t)pid;
		intmap_put(&context->processes, pid, process);
	}
	if (time < process->since)
		return NULL;
	if (process->reading != READING_NOT_DUE)
		put_arguments(context, process,
			      process->reading == READING_DONE && process->read_at < time, time);
	process->since = time;
	process->has_ended = process->is_in_doubt = false;
	process->told_at = 0;
	return process;
}

static void want_arguments(struct process_context *context, struct context_process *process)
{
	process->reading = READING_DUE;
	process->tries = 0;
	if (!process->is_pending)
		vec_push(&context->pending, process);
	process->is_pending = true;
}

static uint64_t hash_files(const struct open_files *files)
{
	/* A reader forgets the peer when connect() returns, which settles the socket. */
	uint64_t hash = files->settled_sockets.count;

	vec_each(file, &files->all)
		hash = hash_mix(hash_mix(hash, file->fd),
				hash_bytes(file->name, strlen(file->name)));
	return hash;
}

/* A `start` of 0 is for a command that is still held. */
static void tell_descriptors(struct process_context *context, struct context_process *process,
			     uint64_t start, bool with_on_exec)
{
	scoped(outbuf_free) struct outbuf record = { 0 };
	const struct descriptors_head head = { head_for(process, MISC_DESCRIPTORS), start };

	open_files_read(&process->files, process->pid, with_on_exec);

	uint64_t hash = hash_files(&process->files),
		 end = start ? recorded_time_now(context->events) : 0;

	if (hash == process->told_hash && !process->has_just_changed && !with_on_exec &&
	    end < process->told_at + RETELL_MS * NS_PER_MS)
		return;
	process->has_just_changed = hash != process->told_hash;
	process->told_hash = hash;
	process->told_at = end;
	vec_each(file, &process->files.all) {
		const struct descriptor_entry entry = { file->fd, (uint16_t)file->on_exec,
							(uint16_t)strlen(file->name) };

		if (!record.size)
			out_bytes(&record, &head, sizeof(head));
		out_bytes(&record, &entry, sizeof(entry));
		out_text(&record, file->name);
		if (record.size > LARGEST_PAYLOAD || file == &vec_last(&process->files.all))
			put_record(context, process, &record, end);
	}
}

/* Until its exec the command is a copy of dwell, with dwell's arguments. */
static void see_held_command(struct process_context *context, uint32_t pid)
{
	struct context_process *held = turn_over(context, pid, 0);

	context->reads_descriptors = context->wants_descriptors &&
				     context->events->sampling.all.items->attr.enable_on_exec;
	if (held && context->reads_descriptors)
		tell_descriptors(context, held, 0, true);
}

static void see_name(struct process_context *context, const struct perf_event_header *header)
{
	const uint32_t *task = (const uint32_t *)(header + 1);
	const struct record_times times = { recorded_sample_type(context->events) };
	uint64_t time = record_stamp_of(&times, header)->time;
	bool is_exec = header->misc & PERF_RECORD_MISC_COMM_EXEC;

	if (task[0] != task[1] || (header->misc && !is_exec))
		return;
	if (!time && context->events->target.kind == TARGET_WORKLOAD)
		see_held_command(context, task[0]);
	else
		vec_push(&context->news,
			 (struct process_news){ time, task[0], is_exec ? NEWS_EXEC : NEWS_NAME });
}

void context_see_record(struct process_context *context, const struct perf_event_header *header)
{
	const struct task_head *task = container_of(header, const struct task_head, header);
	bool is_fork = header->type == PERF_RECORD_FORK;

	if (header->type == PERF_RECORD_COMM)
		see_name(context, header);
	else if (header->type == PERF_RECORD_LOST)
		context->has_lost_news |= header->misc == MISC_LOST_NAMES;
	else if ((is_fork || header->type == PERF_RECORD_EXIT) && task->pid == task->tid &&
		 task->time)
		vec_push(&context->news, (struct process_news){ task->time, task->pid,
								is_fork ? NEWS_FORK : NEWS_EXIT });
}

/* Any exec or exit may have been lost. The recorder names each process again. */
static void doubt_all(struct process_context *context)
{
	intmap_each(slot, &context->processes) {
		struct context_process *process = slot->value;

		process->reading = READING_NOT_DUE;
		process->is_in_doubt = true;
	}
}

static void apply(struct process_context *context, const struct process_news *news)
{
	const struct context_process *known = intmap_get(&context->processes, news->pid);

	if (news->kind == NEWS_NAME && known && !known->is_in_doubt)
		return;

	struct context_process *process = turn_over(context, news->pid, news->time);

	if (!process && news->kind == NEWS_EXEC && known) {
		put_arguments(context, &(struct context_process){ known->pid, news->time }, false,
			      known->since);
	} else if (process && news->kind == NEWS_EXIT) {
		process->has_ended = true;
		vec_push(&context->ended, process->pid);
	} else if (process && news->kind != NEWS_FORK) {
		want_arguments(context, process);
	}
}

static int compare_news(const void *a, const void *b)
{
	return ORDER(((const struct process_news *)a)->time,
		     ((const struct process_news *)b)->time);
}

static void apply_news(struct process_context *context)
{
	if (context->has_lost_news)
		doubt_all(context);
	vec_sort(&context->news, compare_news);
	vec_each(news, &context->news)
		apply(context, news);
	if (context->has_lost_news)
		doubt_all(context);
	context->news.count = 0;
	context->has_lost_news = false;
}

/* Empty while exec is under way, once the process has let go of its memory, and in the kernel's. */
static bool read_words(struct context_process *process)
{
	autofree char *path = xasprintf("/proc/%d/cmdline", process->pid);
	scoped(close_fd) int fd = open(path, O_RDONLY | O_CLOEXEC);
	char words[LARGEST_PAYLOAD + 1];
	ssize_t size = fd < 0 ? -1 : read(fd, words, sizeof(words));

	process->words.size = 0;
	if (size > 0)
		out_bytes(&process->words, words, (size_t)size);
	return size > 0;
}

bool context_read_arguments(struct process_context *context)
{
	bool has_read = false;

	apply_news(context);
	vec_each(each, &context->pending) {
		struct context_process *process = *each;

		if (process->reading != READING_DUE)
			continue;
		if (read_words(process)) {
			process->reading = READING_DONE;
			process->read_at = recorded_time_now(context->events);
			has_read = true;
		} else if (!process->since || ++process->tries == MOST_TRIES) {
			process->reading = READING_NOT_DUE;
		}
	}
	return has_read;
}

void context_take(struct process_context *context, struct outbuf *out)
{
	size_t kept = 0;

	apply_news(context);
	vec_each(each, &context->pending) {
		struct context_process *process = *each;

		if (process->reading == READING_DONE)
			put_arguments(context, process, true, UINT64_MAX);
		process->is_pending = process->reading == READING_DUE;
		if (process->is_pending)
			context->pending.items[kept++] = process;
	}
	context->pending.count = kept;
	if (context->records.size)
		out_bytes(out, context->records.data, context->records.size);
	context->records.size = 0;
}

void context_end_round(struct process_context *context)
{
	pid_list *ended = &context->ended;
	size_t kept = 0;

	for (size_t i = 0; i < ended->count; i++) {
		struct context_process *process =
			intmap_get(&context->processes, (uint32_t)ended->items[i]);

		if (i >= context->ended_earlier)
			ended->items[kept++] = ended->items[i];
		else if (process && process->has_ended && !process->is_pending)
			free_process(intmap_remove(&context->processes, (uint32_t)process->pid));
	}
	context->ended_earlier = ended->count = kept;
	context->round_times[1] = context->round_times[0];
	context->round_times[0] = recorded_time_now(context->events);
}

static void list_turns(struct process_context *context)
{
	intmap_each(slot, &context->processes)
		if ((pid_t)slot->key != getpid())
			vec_push(&context->turns, (pid_t)slot->key);
}

static void take_turn(struct process_context *context, bool with_on_exec)
{
	pid_t pid = context->turns.items[--context->turns.count];
	struct context_process *process = intmap_get(&context->processes, (uint32_t)pid);

	if (process && !process->has_ended && !process->is_in_doubt)
		tell_descriptors(context, process, recorded_time_now(context->events),
				 with_on_exec);
}

void context_start_descriptors(struct process_context *context)
{
	context->reads_descriptors = context->wants_descriptors;
	if (!context->wants_descriptors)
		return;
	apply_news(context);
	context->turns.count = 0;
	for (list_turns(context); context->turns.count;)
		take_turn(context, context->events->target.kind != TARGET_CPUS);
}

static void take_turns(struct process_context *context)
{
	uint64_t start = machine_time(CLOCK_THREAD_CPUTIME_ID), work = 0;

	if (!context->turns.count)
		list_turns(context);
	while (context->turns.count && work < LONGEST_TURN_US * NS_PER_US) {
		take_turn(context, false);
		work = machine_time(CLOCK_THREAD_CPUTIME_ID) - start;
	}
	context->next_turn =
		machine_time(CLOCK_MONOTONIC) + MAX(TURN_MS * NS_PER_MS, work * REST_PER_WORK);
}

uint64_t context_poll(struct process_context *context)
{
	uint64_t wait = context->pending.count ? RETRY_MS : UINT32_MAX;

	if (!context->reads_descriptors)
		return wait;

	uint64_t now = machine_time(CLOCK_MONOTONIC);

	if (now >= context->next_turn)
		take_turns(context);
	return MIN(wait, (context->next_turn - now) / NS_PER_MS + 1);
}
