#include "rewrite/record/schedstat.h"

#include <limits.h>

#include "capture/host_description.h"
#include "capture/kernel_files.h"
#include "capture/process_stat.h"
#include "capture/side_records.h"
#include "format/schedstat_record.h"

#define SHORTEST_PERIOD (4 * NS_PER_MS)
#define LONGEST_PERIOD (100 * NS_PER_MS)
/* A look that took longer was interrupted, and is of no known moment. */
#define LONGEST_LOOK (500 * NS_PER_US)
/* After this long a wait is looked at for a lock. */
#define LASTING_WAIT (20 * NS_PER_MS)

enum {
	LOOKS_PER_IDLE_TIME = 32, /* a thread that has been idle for long is read less often */
	THREADS_PER_PASS = 64,	  /* meanwhile the rings fill */
	REST_PER_WORK = 20,	  /* keeps the cost under 5% of one CPU */
	HURRIED_REST_PER_WORK = 2,
	MOST_TRIES = 3,
	MOST_FRESH_SLEEPERS = 256, /* the others are told of as they were last seen */
};

struct polled_thread {
	uint32_t pid, tid;
	uint64_t run_time, arrivals; /* the other two numbers of its schedstat */
	struct schedstat_reading reading;
	uint64_t active_at, due;
	bool has_snapshot; /* since it last ran */
	bool has_reading, is_gone;
};

static uint64_t now(const struct schedstat_poller *poller)
{
	return machine_time(poller->clock) - poller->clock_offset;
}

void schedstat_free(struct schedstat_poller *poller)
{
	vec_each(thread, &poller->threads)
		free(*thread);
	vec_free(&poller->threads);
	intmap_free(&poller->by_tid);
	lock_watch_free(&poller->locks);
	snapshots_free(&poller->snapshots);
	outbuf_free(&poller->records);
}

static void add_thread(struct schedstat_poller *poller, uint32_t pid, uint32_t tid)
{
	struct polled_thread *thread = intmap_get(&poller->by_tid, tid);

	if (!thread) {
		thread = xmalloc(sizeof(*thread));
		vec_push(&poller->threads, thread);
		intmap_put(&poller->by_tid, tid, thread);
	}
	lock_watch_forget(&poller->locks, tid);
	*thread = (struct polled_thread){ pid, tid };
}

static void write_reading(struct schedstat_poller *poller, struct polled_thread *thread,
			  uint64_t time)
{
	const struct schedstat_head head = { { PERF_RECORD_READ, MISC_SCHEDSTAT },
					     thread->pid,
					     thread->tid,
					     .version = SCHEDSTAT_VERSION,
					     .reading = thread->reading };

	side_record(&poller->records, &head, sizeof(head), NULL, poller->sample_type,
		    &(struct trailer){ thread->pid, thread->tid, .time = time });
	thread->reading.asleep_at = thread->reading.ready_at = 0;
	thread->has_reading = true;
}

void schedstat_start(struct schedstat_poller *poller, const struct recorded_events *events)
{
	const struct target *target = &events->target;
	const struct perf_event_attr *attr = &vec_last(&events->sampling.all).attr;

	snapshots_start(&poller->snapshots, events);
	if (target->kind == TARGET_CPUS || !attr->context_switch)
		return;

	/* A command that is watched from its exec tells of each thread that it starts. */
	thread_list threads =
		attr->enable_on_exec ? (thread_list){ 0 } : target_threads_now(target);
	const thread_list *watched = attr->enable_on_exec ? &target->threads : &threads;

	vec_each(thread, watched)
		add_thread(poller, (uint32_t)thread->pid, (uint32_t)thread->tid);
	vec_free(&threads);
	lock_watch_start(&poller->locks, events, &poller->records);
	poller->is_started = true;
	poller->inherits = target->inherit;
	poller->clock = attr->clockid;
	poller->sample_type = recorded_sample_type(events);
	poller->clock_offset = machine_clock_offset(attr->clockid);
	write_reading(poller,
		      &(struct polled_thread){ (uint32_t)target->threads.items->pid,
					       (uint32_t)target->threads.items->tid },
		      0);
}

/* One of the thread's files, for the caller to free, with the times between which it was read. */
static char *look_at(const struct schedstat_poller *poller, const struct polled_thread *thread,
		     const char *name, uint64_t *before, uint64_t *after)
{
	for (unsigned tries = 1;; tries++) {
		*before = now(poller);

		char *text = kernel_text("/proc/%u/task/%u/%s", thread->pid, thread->tid, name);

		*after = now(poller);
		if (!text || *after - *before < LONGEST_LOOK || tries == MOST_TRIES)
			return text;
		free(text);
	}
}

/* The total grows when a wait ends, and goes with the thread. So its last wait is told by state. */
static void read_state(struct schedstat_poller *poller, struct polled_thread *thread)
{
	uint64_t before, after;
	autofree char *text = look_at(poller, thread, "stat", &before, &after);
	struct process_stat stat;

	if (!process_stat_parse(text, &stat) || strchr("ZX", stat.state))
		return;
	if (stat.state != 'R') {
		thread->reading.asleep_at = after;
		thread->reading.ready_at = 0;
		if (poller->snapshots.stands_in_for_samples && !thread->has_snapshot)
			thread->has_snapshot = snapshots_take(&poller->snapshots, thread->pid,
							      thread->tid, &poller->records);
		if (poller->is_started && after - thread->active_at >= LASTING_WAIT)
			lock_watch_look(&poller->locks, thread->pid, thread->tid);
	} else if (!thread->reading.ready_at) {
		thread->reading.ready_at = before;
	}
}

/* With `is_last`, it writes a record even if the total has not changed. */
static void read_total(struct schedstat_poller *poller, struct polled_thread *thread, bool is_last)
{
	uint64_t before, after;
	autofree char *text = look_at(poller, thread, "schedstat", &before, &after);
	char *at = text;

	if (!text) {
		thread->is_gone = true;
		lock_watch_forget(&poller->locks, thread->tid);
		thread->reading.run_delay = SCHEDSTAT_GONE;
		if (thread->reading.asleep_at || thread->reading.ready_at)
			write_reading(poller, thread, after);
		return;
	}

	uint64_t run_time = strtoull(at, &at, 10), run_delay = strtoull(at, &at, 10);
	uint64_t arrivals = strtoull(at, &at, 10);
	bool has_run = run_time != thread->run_time;
	bool has_news = arrivals != thread->arrivals || run_delay != thread->reading.run_delay;

	thread->run_time = run_time;
	thread->arrivals = arrivals;
	thread->reading.run_delay = run_delay;
	/* A kernel that keeps no such account gives zeros. */
	if (arrivals && (has_news || is_last || !thread->has_reading))
		write_reading(poller, thread, before);
	if (has_run || has_news || !arrivals)
		thread->has_snapshot = false;
	poller->has_seen_runs |= has_run;
	if (has_run || has_news)
		lock_watch_forget(&poller->locks, thread->tid);
	if (has_run)
		thread->reading.ready_at = 0;
	if (has_run || has_news || !thread->active_at)
		thread->active_at = after;
	thread->due =
		after + MIN((after - thread->active_at) / LOOKS_PER_IDLE_TIME, LONGEST_PERIOD);
}

void schedstat_read_last(struct schedstat_poller *poller, uint32_t tid)
{
	struct polled_thread *thread = intmap_get(&poller->by_tid, tid);

	if (poller->is_started && thread && !thread->is_gone)
		read_total(poller, thread, false);
}

void schedstat_see_record(struct schedstat_poller *poller, const struct perf_event_header *header)
{
	const struct task_head *task = container_of(header, const struct task_head, header);

	if (header->type == PERF_RECORD_FORK && poller->inherits)
		add_thread(poller, task->pid, task->tid);
	else if (header->type == PERF_RECORD_EXIT)
		schedstat_read_last(poller, task->tid);
}

static void forget_next(struct schedstat_poller *poller)
{
	struct polled_thread **slot = &poller->threads.items[poller->next];

	intmap_remove(&poller->by_tid, (*slot)->tid);
	free(*slot);
	*slot = poller->threads.items[--poller->threads.count];
}

static void take_turns(struct schedstat_poller *poller, uint64_t time)
{
	size_t reads = 0;

	for (size_t turns = poller->threads.count; turns && reads < THREADS_PER_PASS; turns--) {
		poller->next %= poller->threads.count;

		struct polled_thread *thread = poller->threads.items[poller->next];

		if (!thread->is_gone && thread->due <= time) {
			reads++;
			read_total(poller, thread, false);
			if (!thread->is_gone)
				read_state(poller, thread);
		}
		if (thread->is_gone)
			forget_next(poller);
		else
			poller->next++;
	}
}

unsigned schedstat_poll(struct schedstat_poller *poller)
{
	snapshots_take_owed(&poller->snapshots, &poller->records);
	if (poller->snapshots.owed.count)
		return 0;
	if (!poller->is_started)
		return INT_MAX;

	uint64_t time = now(poller);

	if (time >= poller->due) {
		uint64_t cpu_time = machine_time(CLOCK_THREAD_CPUTIME_ID);
		size_t known_waits = poller->locks.waits.count;

		poller->has_seen_runs = false;
		take_turns(poller, time);
		cpu_time = machine_time(CLOCK_THREAD_CPUTIME_ID) - cpu_time;

		/* A hung program's locks must be read before it is ended, and it needs no CPU. */
		bool hurries = !poller->has_seen_runs && poller->locks.waits.count > known_waits;

		poller->due =
			time + MAX(SHORTEST_PERIOD,
				   cpu_time * (hurries ? HURRIED_REST_PER_WORK : REST_PER_WORK));
	}
	return (unsigned)howmany(poller->due - time, NS_PER_MS);
}

static void tell_if_asleep(struct schedstat_poller *poller, const struct polled_thread *thread,
			   uint64_t time)
{
	if (thread->is_gone || !thread->has_reading || thread->active_at > time ||
	    !thread->reading.asleep_at || thread->reading.ready_at)
		return;

	struct polled_thread then = *thread;

	then.reading.asleep_at = MIN(then.reading.asleep_at, time - 1);
	write_reading(poller, &then, time);
}

void schedstat_tell_sleepers(struct schedstat_poller *poller, uint64_t time)
{
	size_t reads = 0;

	if (!poller->is_started)
		return;
	vec_each(item, &poller->threads) {
		struct polled_thread *thread = *item;

		if (!thread->is_gone && thread->active_at <= time &&
		    reads++ < MOST_FRESH_SLEEPERS) {
			read_state(poller, thread);
			read_total(poller, thread, false);
		}
		tell_if_asleep(poller, thread, time);
	}
}

void schedstat_finish_at(struct schedstat_poller *poller, uint64_t time)
{
	vec_each(thread, &poller->threads)
		tell_if_asleep(poller, *thread, time);
	poller->is_started = false;
}

void schedstat_finish(struct schedstat_poller *poller)
{
	while (poller->snapshots.owed.count)
		snapshots_take_owed(&poller->snapshots, &poller->records);
	if (!poller->is_started)
		return;
	poller->is_started = false;
	/* By index: to unwind a snapshot is to hear of forks, which add threads. */
	for (size_t i = 0; i < poller->threads.count; i++) {
		struct polled_thread *thread = poller->threads.items[i];

		if (thread->is_gone)
			continue;
		read_state(poller, thread);
		read_total(poller, thread, true);
		if (!thread->is_gone)
			lock_watch_look(&poller->locks, thread->pid, thread->tid);
	}
}
