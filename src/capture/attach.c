/*
 * A new thread inherits the events that its parent has at that instant. One that starts while they
 * are being opened has none, some or all, and events of its own would double those that it has.
 *
 * So if any starts, the events are opened again, a thread at a time and between two witnesses. A
 * new thread that shows the second witness has every event. One that shows neither has none, and
 * gets its own. One that shows only the first loses its copies when the originals are closed, and
 * those are then opened once more. The program is never stopped.
 */
#include "capture/attach.h"

#include <errno.h>
#include <unistd.h>

#include "base/text.h"
#include "capture/host_description.h"
#include "capture/kernel_files.h"
#include "capture/witness.h"

enum {
	PAUSE_US = 200,
	CLONE_CPU_US = 1000, /* far more than it takes to start a thread */
	CLONE_WAIT_MS = 100,
	PATIENCE_MS = 5000,
	/* After so many openings on one thread, its partly watched children get time to end. */
	MOST_OPENINGS = 32,
	/* A thread that exits while /proc is listed can hide the next one. */
	CLEAN_LISTINGS = 2,
};

/* A thread with events of its own. */
struct root {
	struct target_thread thread;
	struct event_list
		*lists; /* for each set, those that are open; they own only their handles */
	struct event_list first_witness, second_witness;
	size_t number; /* of the first witness, which the second's follows */
	unsigned openings;
	bool may_be_cloning; /* since before its events were open */
};

struct attacher {
	struct target *target;
	const struct attached_events *sets;
	size_t set_count;
	struct witnesses *witnesses; /* or NULL */
	VEC(struct root *) roots;
	struct intmap roots_by_tid, roots_by_number, gone_by_tid;
	size_t last_number;
	uint64_t deadline;
};

static void pause_briefly(struct witnesses *witnesses)
{
	usleep(PAUSE_US);
	if (witnesses)
		witnesses_listen(witnesses);
}

static int64_t cpu_time(pid_t tid)
{
	return kernel_number(0, "/proc/%d/schedstat", tid);
}

/*
 * clone(2) copies the events a little before /proc shows the child. A thread is past any such call
 * once it is seen asleep, or has run for long enough.
 */
static void wait_out_clones(const thread_list *threads, struct witnesses *witnesses)
{
	struct busy_thread {
		pid_t tid;
		int64_t enough_time;
	};
	VEC(struct busy_thread) busy = { 0 };
	uint64_t deadline = monotonic_ms() + CLONE_WAIT_MS;

	vec_each(thread, threads)
		vec_push(&busy, (struct busy_thread){ thread->tid });
	for (;; pause_briefly(witnesses)) {
		for (size_t i = busy.count; i--;) {
			struct busy_thread *thread = &busy.items[i];
			struct task_status task;

			if (task_read(thread->tid, &task) && strchr("RD", task.state)) {
				int64_t time = cpu_time(thread->tid);

				if (!thread->enough_time)
					thread->enough_time =
						time + CLONE_CPU_US * (int64_t)NS_PER_US;
				if (time < thread->enough_time)
					continue;
			}
			*thread = busy.items[--busy.count];
			if (witnesses)
				witnesses_listen(witnesses);
		}
		if (!busy.count || monotonic_ms() >= deadline)
			break;
	}
	vec_free(&busy);
}

static bool has_new_threads(const struct target *target)
{
	scoped(intmap_free) struct intmap known = { 0 };
	bool has_new = false;

	vec_each(thread, &target->threads)
		intmap_put(&known, (uint32_t)thread->tid, thread);
	wait_out_clones(&target->threads, NULL);
	for (int i = 0; i < CLEAN_LISTINGS && !has_new; i++) {
		thread_list threads = target_threads_now(target);

		vec_each(thread, &threads)
			has_new |= !intmap_get(&known, (uint32_t)thread->tid);
		vec_free(&threads);
	}
	return has_new;
}

static void close_root(struct attacher *attacher, struct root *root)
{
	for (size_t set = 0; set < attacher->set_count; set++)
		events_close(&root->lists[set]);
	events_free(&root->first_witness);
	events_free(&root->second_witness);
	intmap_remove(&attacher->roots_by_number, root->number);
}

static struct error *open_between_witnesses(struct attacher *attacher, struct root *root)
{
	struct witnesses *witnesses = attacher->witnesses;

	root->number = attacher->last_number + 1;
	attacher->last_number += 2;
	intmap_put(&attacher->roots_by_number, root->number, root);
	if (witnesses)
		TRY(witness_place(witnesses, root->thread, root->number, &root->first_witness));
	for (size_t set = 0; set < attacher->set_count; set++) {
		const struct target alone =
			target_of_thread(&root->thread, attacher->sets[set].cpus);

		TRY(events_open(&root->lists[set], &alone, false));
	}
	if (witnesses) {
		TRY(witness_place(witnesses, root->thread, root->number + 1,
				  &root->second_witness));
		witnesses_listen(witnesses);
	}
	return NULL;
}

/* A group's member is refused if the thread has meanwhile traded its events with a new child. */
static struct error *open_root(struct attacher *attacher, struct root *root)
{
	for (;;) {
		close_root(attacher, root);
		root->openings++;
		root->may_be_cloning = true;

		struct error *error = open_between_witnesses(attacher, root);
		struct task_status task;

		if (!error)
			return NULL;
		close_root(attacher, root);

		bool is_gone = !task_read(root->thread.tid, &task) || task.has_exited;

		if (!is_gone && root->openings >= MOST_OPENINGS)
			return error;
		error_free(error);
		if (is_gone)
			return NULL;
	}
}

static bool is_open_on_threads(const struct live_event *event)
{
	return event->is_open && !event->is_cpu_wide;
}

static struct error *add_root(struct attacher *attacher, const struct target_thread *thread)
{
	struct root *root = xcalloc(1, sizeof(*root));
	struct task_status task = { *thread };

	task_read(thread->tid, &task);
	root->thread = task.thread;
	root->lists = xcalloc(attacher->set_count, sizeof(*root->lists));
	for (size_t set = 0; set < attacher->set_count; set++) {
		vec_each(event, &attacher->sets[set].list->all) {
			struct live_event copy = *event;

			if (!is_open_on_threads(event))
				continue;
			/* What can be had was settled when it was first opened. */
			copy.most_precise = copy.is_weak = copy.is_optional = copy.is_open = false;
			copy.has_privilege_levels = true;
			memset(&copy.handles, 0, sizeof(copy.handles));
			vec_push(&root->lists[set].all, copy);
		}
	}
	vec_push(&attacher->roots, root);
	intmap_put(&attacher->roots_by_tid, (uint32_t)thread->tid, root);
	return open_root(attacher, root);
}

static void free_roots(struct attacher *attacher)
{
	vec_each(root, &attacher->roots) {
		close_root(attacher, *root);
		for (size_t set = 0; set < attacher->set_count; set++)
			vec_free(&(*root)->lists[set].all);
		free((*root)->lists);
		free(*root);
	}
	vec_free(&attacher->roots);
	intmap_free(&attacher->roots_by_tid);
	intmap_free(&attacher->roots_by_number);
	intmap_free(&attacher->gone_by_tid);
}

/* With no event open, nothing is inherited: each thread that there is now needs its own. */
static struct error *start_afresh(struct attacher *attacher)
{
	struct error *error = NULL;

	free_roots(attacher);
	if (attacher->witnesses) {
		witnesses_listen(attacher->witnesses);
		attacher->witnesses->has_lost_records = false;
	}

	thread_list threads = target_threads_now(attacher->target);

	for (size_t i = 0; i < threads.count && !error; i++)
		error = add_root(attacher, &threads.items[i]);
	vec_free(&threads);
	return error;
}

static void wait_for_roots(struct attacher *attacher)
{
	thread_list threads = { 0 };

	vec_each(root, &attacher->roots) {
		if ((*root)->may_be_cloning)
			vec_push(&threads, (*root)->thread);
		(*root)->may_be_cloning = false;
	}
	wait_out_clones(&threads, attacher->witnesses);
	vec_free(&threads);
}

/* Returns false if it has exited. */
static bool wait_for_first_run(struct attacher *attacher, pid_t tid)
{
	struct task_status task;

	while (task_read(tid, &task) && !task.has_exited) {
		if (task.state != 'R' || cpu_time(tid) || monotonic_ms() >= attacher->deadline ||
		    witnesses_number(attacher->witnesses, tid))
			return true;
		pause_briefly(attacher->witnesses);
	}
	return false;
}

static bool has_every_event(const struct attacher *attacher, pid_t tid)
{
	size_t number = witnesses_number(attacher->witnesses, tid);

	return intmap_get(&attacher->roots_by_tid, (uint32_t)tid) ||
	       intmap_get(&attacher->roots_by_number, number - 1);
}

/* Clears `*is_clean` if the thread, or one that it has started, may have lacked an event. */
static struct error *examine(struct attacher *attacher, const struct target_thread *thread,
			     bool *is_clean)
{
	struct witnesses *witnesses = attacher->witnesses;

	if (has_every_event(attacher, thread->tid) ||
	    intmap_get(&attacher->gone_by_tid, (uint32_t)thread->tid))
		return NULL;

	bool lives = wait_for_first_run(attacher, thread->tid);

	witnesses_listen(witnesses);
	if (has_every_event(attacher, thread->tid))
		return NULL;
	*is_clean = false;
	if (!lives)
		intmap_put(&attacher->gone_by_tid, (uint32_t)thread->tid, attacher);
	if (!lives || witnesses->has_lost_records || monotonic_ms() >= attacher->deadline)
		return NULL;

	struct root *source =
		intmap_get(&attacher->roots_by_number, witnesses_number(witnesses, thread->tid));

	if (!source)
		return add_root(attacher, thread);
	return source->openings < MOST_OPENINGS ? open_root(attacher, source) : NULL;
}

static struct error *cover_every_thread(struct attacher *attacher)
{
	TRY(witnesses_open(attacher->witnesses));
	TRY(start_afresh(attacher));
	for (int clean_listings = 0; clean_listings < CLEAN_LISTINGS;) {
		if (monotonic_ms() >= attacher->deadline)
			return error_new("they start too quickly");
		wait_for_roots(attacher);

		thread_list threads = target_threads_now(attacher->target);
		struct error *error = NULL;
		bool is_clean = true;

		for (size_t i = 0; i < threads.count && !error; i++)
			error = examine(attacher, &threads.items[i], &is_clean);
		vec_free(&threads);
		TRY(error);
		clean_listings = is_clean ? clean_listings + 1 : 0;
		if (!is_clean && attacher->witnesses->has_lost_records)
			TRY(start_afresh(attacher));
		else if (!is_clean)
			pause_briefly(attacher->witnesses);
	}
	return NULL;
}

/* Moves the roots' handles of an event, which is at `index` in their lists. */
static void gather_handles(struct attacher *attacher, size_t set, size_t index,
			   struct live_event *event)
{
	for (size_t cpu = 0; cpu < attacher->sets[set].cpus->count; cpu++) {
		vec_each(root, &attacher->roots) {
			struct live_event *copy = &(*root)->lists[set].all.items[index];

			vec_push(&event->handles, (struct event_handle){ .fd = -1 });
			if (copy->is_open) {
				vec_last(&event->handles) = copy->handles.items[cpu];
				copy->handles.items[cpu].fd = -1;
			}
		}
	}
}

static void hand_over(struct attacher *attacher)
{
	for (size_t set = 0; set < attacher->set_count; set++) {
		size_t index = 0;

		vec_each(event, &attacher->sets[set].list->all)
			if (is_open_on_threads(event))
				gather_handles(attacher, set, index++, event);
	}
	attacher->target->threads.count = 0;
	vec_each(root, &attacher->roots)
		vec_push(&attacher->target->threads, (*root)->thread);
}

static struct error *attach_again(struct attacher *attacher, const struct reporter *reporter)
{
	for (size_t set = 0; set < attacher->set_count; set++) {
		vec_each(event, &attacher->sets[set].list->all) {
			if (is_open_on_threads(event)) {
				event_close(event);
				event->is_open = true;
			}
		}
	}
	attacher->deadline = monotonic_ms() + PATIENCE_MS;

	struct error *obstacle = cover_every_thread(attacher);

	if (obstacle) {
		report_warning(reporter,
			       "threads that started while dwell attached may be missed: %s",
			       obstacle->message);
		error_free(obstacle);
		attacher->witnesses = NULL;
		TRY(start_afresh(attacher));
	}
	if (!attacher->roots.count)
		return error_new("the process ended while dwell attached to it");
	hand_over(attacher);
	return NULL;
}

static void tell_of_earlier_children(const struct target *target, const struct reporter *reporter)
{
	size_t count = target->earlier_children.count;

	if (count)
		report_warning(reporter,
			       "%zu child process%s already running, and %s not watched; to watch "
			       "the whole family, add --descendants",
			       count, count == 1 ? " was" : "es were", count == 1 ? "is" : "are");
}

struct error *attach_complete(struct target *target, const struct attached_events *sets,
			      size_t set_count, const struct reporter *reporter)
{
	if (target->kind != TARGET_TASKS)
		return NULL;
	tell_of_earlier_children(target, reporter);
	if (!target->inherit || !has_new_threads(target))
		return NULL;

	scoped(witnesses_close) struct witnesses witnesses = { 0 };
	scoped(free_roots) struct attacher attacher = { target, sets, set_count, &witnesses };

	return attach_again(&attacher, reporter);
}

/* A thread that starts during the first pass can copy an event that is off, and be passed over. */
void attach_enable(const struct event_list *list, const struct target *target)
{
	events_enable(list);
	if (!target->inherit || !list->all.count)
		return;
	usleep(PAUSE_US);
	events_enable(list);
}
