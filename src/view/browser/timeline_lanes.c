#include "view/browser/timeline_lanes.h"

#include "analysis/chains/idle_waits.h"
#include "model/arguments.h"
#include "model/process_tree.h"

enum {
	IDLE_RATIO =
		100 /* by which an idle thread's waits for work, and all work, exceed its own */
};

struct thread_search {
	struct process_tree tree;
	struct intmap seen;
};

static void add_once(struct thread_search *search, const struct thread *thread)
{
	if (thread && !intmap_put(&search->seen, thread->index, search))
		process_tree_add(&search->tree, thread);
}

struct thread_work {
	uint64_t work, idle;
};

static struct thread_work work_of(const struct idle_waits *idle,
				  const struct thread_history *history)
{
	struct thread_work sums = { 0 };

	history_each(stretch, history)
		if (activity_of(idle->histories, stretch)->kind == ACTIVITY_OBSERVED)
			*(stretch_is_idle(idle, history->thread, stretch) ? &sums.idle
									  : &sums.work) +=
				stretch[1].start - stretch->start;
	return sums;
}

/* Returns how many it left out. */
static size_t add_histories(struct thread_search *search, const struct histories *histories,
			    bool hides_idle)
{
	struct idle_waits *idle = hides_idle ? idle_waits_find(histories) : NULL;
	uint64_t all_work = 0;
	size_t hidden = 0;

	vec_each(history, &histories->threads)
		all_work += idle ? work_of(idle, history).work : 0;
	vec_each(history, &histories->threads) {
		if (!history->thread || history->start >= history->end)
			continue;

		struct thread_work own = idle ? work_of(idle, history) : (struct thread_work){ 0 };

		if (own.work < MIN(own.idle, all_work) / IDLE_RATIO)
			hidden += !intmap_get(&search->seen, history->thread->index);
		else
			add_once(search, history->thread);
	}
	idle_waits_free(idle);
	return hidden && !search->seen.count ? add_histories(search, histories, false) : hidden;
}

static void add_process(struct timeline_lanes *lanes, const struct process_node *process,
			const struct thread *marked)
{
	vec_each(each, &process->threads) {
		struct timeline_lane lane = { *each, .depth = process->depth +
							      (each != process->threads.items) };

		cast_add_program(&lanes->cast, thread_last_arguments(lane.thread));
		vec_extend(&lanes->by_thread, (size_t)lane.thread->index + 1);
		lanes->by_thread.items[lane.thread->index] = (int)lanes->count;
		vec_push(lanes, lane);
		lane.is_marks = true;
		if (lane.thread == marked)
			vec_push(lanes, lane);
	}
}

void timeline_lanes_fill(struct timeline_lanes *lanes, const struct follower *follower,
			 const struct thread *marked, bool hides_idle)
{
	const struct histories *histories = follower->data->trails.histories;
	struct thread_search search = { 0 };

	lanes->cast = (struct why_cast){ &lanes->arena, follower->host.session->hides_arguments };
	add_once(&search, marked);
	vec_each(piece, &follower->data->path.pieces)
		add_once(&search, piece->thread);
	if (histories)
		lanes->hidden_count = add_histories(&search, histories, hides_idle);
	else
		vec_each(tally, &follower->host.view->weighing->reading.tallies)
			vec_each(entry, &(*tally)->entries)
				add_once(&search, (*entry)->thread);
	process_tree_finish(&search.tree);
	vec_each(process, &search.tree.processes)
		add_process(lanes, *process, marked);
	process_tree_free(&search.tree);
	intmap_free(&search.seen);
}

void timeline_lanes_free(struct timeline_lanes *lanes)
{
	free(lanes->items);
	vec_free(&lanes->by_thread);
	cast_free(&lanes->cast);
	arena_free(&lanes->arena);
	*lanes = (struct timeline_lanes){ 0 };
}

int timeline_lane_of(const struct timeline_lanes *lanes, const struct thread *thread)
{
	return thread->index < lanes->by_thread.count ? lanes->by_thread.items[thread->index] : 0;
}

const char *timeline_lane_name(struct timeline_lanes *lanes, int place)
{
	struct timeline_lane *lane = &lanes->items[place];
	const struct thread *thread = lane->thread;
	const char *comm = thread->last_comm ?: "", *arguments = thread_last_arguments(thread);

	if (!lane->name)
		lane->name = thread->pid == thread->tid &&
					     cast_goes_by_arguments(&lanes->cast, comm, arguments)
				     ? cast_process_name(&lanes->cast, arguments)
				     : comm;
	return lane->name;
}
