#include "analysis/chains/wait_places.h"

#include "base/text.h"
#include "model/own_frame.h"

enum {
	FIRST_EPHEMERAL_PORT = 32768, /* Linux's default; other systems start higher */
	KERNEL_THREAD_ROOT = 3,	      /* frames */
	DEPTH_OF_CUT_STACK = 1000,    /* beyond its frames */
};

/* What is the same for an activity in every thread. */
struct activity_facts {
	enum place_kind kind;
	bool is_known;
	uint32_t depth;
	uint64_t code;
	uint32_t thread, visit; /* its latest visit: the thread's index plus 1, and which */
};

enum place_kind place_kind_of_call(const char *syscall)
{
	static const struct {
		const char *prefix;
		enum place_kind kind;
	} calls[] = {
		{ "futex", PLACE_FUTEX },      { "semop", PLACE_FUTEX },
		{ "semtimedop", PLACE_FUTEX }, { "read", PLACE_READ },
		{ "recv", PLACE_READ },	       { "msgrcv", PLACE_READ },
		{ "mq_timedrec", PLACE_READ }, { "epoll_wait", PLACE_POLL },
		{ "epoll_pwait", PLACE_POLL }, { "poll", PLACE_POLL },
		{ "ppoll", PLACE_POLL },       { "select", PLACE_POLL },
		{ "_newselect", PLACE_POLL },  { "pselect", PLACE_POLL },
		{ "accept", PLACE_ACCEPT },    { "pause", PLACE_SIGNAL },
		{ "rt_sigsus", PLACE_SIGNAL }, { "rt_sigtimed", PLACE_SIGNAL },
		{ "nanosleep", PLACE_TIMER },  { "clock_nanosleep", PLACE_TIMER },

		{ "wait", PLACE_JOIN },
	};

	for (size_t i = 0; syscall && i < ARRAY_SIZE(calls); i++)
		if (starts_with(syscall, calls[i].prefix))
			return calls[i].kind;
	return PLACE_NONE;
}

static bool is_asleep(const struct activity *activity)
{
	return activity->state == STATE_ASLEEP || activity->state == STATE_ASLEEP_OR_RUNNABLE;
}

/* Every kernel thread starts in kthread() or kthreadd(), under the return from its fork. */
static bool is_of_kernel_thread(const struct stack *stack)
{
	uint32_t depth = stack ? stack->depth : 0;

	for (uint32_t i = depth - MIN(depth, KERNEL_THREAD_ROOT); i < depth; i++)
		if (stack->frames[i]->level == 'k' && stack->frames[i]->function &&
		    starts_with(stack->frames[i]->function, "kthread"))
			return true;
	return false;
}

static enum place_kind kind_of(const struct activity *activity)
{
	const struct wait_reason *reason = &activity->reason;
	enum futex_kind futex = reason->futex_kind;

	if (!is_asleep(activity) || reason->cause == CAUSE_DISK ||
	    reason->cause == CAUSE_PAGE_FAULT)
		return PLACE_NONE;
	if (is_of_kernel_thread(activity->stack))
		return PLACE_KERNEL;
	if (futex == FUTEX_KIND_JOIN)
		return PLACE_JOIN;
	if (futex == FUTEX_KIND_CONDITION || futex == FUTEX_KIND_SEMAPHORE ||
	    futex == FUTEX_KIND_OTHER)
		return PLACE_FUTEX;
	if (futex)
		return PLACE_NONE;
	if (reason->is_poll)
		return PLACE_POLL;

	enum place_kind kind = place_kind_of_call(reason->syscall);

	if (reason->cause == CAUSE_TIMER && (kind == PLACE_READ || !kind))
		return PLACE_TIMER;
	return kind;
}

static void learn(struct activity_facts *facts, const struct activity *activity)
{
	const struct stack *stack = activity->stack;

	facts->is_known = true;
	facts->kind = kind_of(activity);
	facts->code = facts->kind;
	for (uint32_t i = 0; facts->kind && stack && i < stack->depth; i++) {
		enum frame_origin origin = frame_origin(stack->frames[i]);

		if (origin != ORIGIN_KERNEL && origin != ORIGIN_MARKER)
			facts->code = hash_pointer(facts->code, stack->frames[i]);
		facts->depth += origin == ORIGIN_OWN || origin == ORIGIN_UNMAPPED;
	}
	if (stack && facts->depth && stack->end != STACK_WHOLE)
		facts->depth += DEPTH_OF_CUT_STACK;
}

static void find_visits(struct place_thread *thread, const struct histories *histories,
			struct activity_facts *all)
{
	const struct thread_history *history = thread->history;
	uint32_t stamp = history->thread->index + 1;
	const struct kept_stretch *last = &vec_last(&history->stretches);

	while (last > history->stretches.items && !is_asleep(activity_of(histories, last)))
		last--;
	if (is_asleep(activity_of(histories, last)))
		thread->last_sleep = last;

	bool is_cut_short = thread->last_sleep && history->killer &&
			    activity_of(histories, last)->waker == history->killer->thread;

	history_each(stretch, history) {
		struct activity_facts *facts = &all[stretch->activity];
		bool is_apart = is_cut_short && stretch == last;

		if (unlikely(facts->thread != stamp || is_apart)) {
			facts->thread = stamp;
			facts->visit = (uint32_t)thread->visits.count;
			vec_push(&thread->visits,
				 (struct place_visit){
					 activity_of(histories, stretch), .start = stretch->start,
					 .first_end = stretch[1].start, .is_cut_short = is_apart });
		}

		struct place_visit *visit = &thread->visits.items[facts->visit];

		visit->count++;
		visit->end = stretch[1].start;
		visit->time += stretch[1].start - stretch->start;
	}
	thread->outlives = !history->exit_time || history->killer ||
			   (thread->last_sleep && !activity_of(histories, last)->waker &&
			    activity_of(histories, last)->reason.ending == ENDING_INTERRUPTED);
}

/* A socket goes by its peer, as in "[tcp 10.0.0.7:5432]". */
static bool is_service(const char *object)
{
	if (!object || !(starts_with(object, "[tcp ") || starts_with(object, "[udp ")))
		return false;

	const char *port = strrchr(object, ':');

	return port && strtoul(port + 1, NULL, 10) < FIRST_EPHEMERAL_PORT;
}

enum pair_kind {
	PAIR_CODE = 1, /* a thread and a place's code: that place, from 1 */
	PAIR_FUTEX,    /* a thread and what it waits on */
	PAIR_FEEDER,   /* a thread, and one that woke it with the place's code or 0 */
};

static uint64_t pair(enum pair_kind kind, const struct place_thread *thread, uint64_t other)
{
	return hash_mix(hash_mix(hash_mix(0, kind), thread->history->thread->index), other);
}

static void add_visit(struct wait_places *self, struct place_thread *thread,
		      struct place_visit *visit, const struct activity_facts *facts)
{
	const struct activity *activity = visit->activity;
	const char *object = activity->reason.object;
	/* With no stack to go by, each futex is a place. */
	bool goes_by_object = facts->kind == PLACE_FUTEX && !facts->depth;
	uint64_t code = hash_pointer(facts->code, goes_by_object ? object : NULL);

	visit->place = (uint32_t)(uintptr_t)intmap_get(&self->pairs, pair(PAIR_CODE, thread, code));
	if (!visit->place) {
		vec_push(&thread->places,
			 (struct wait_place){ facts->kind, activity, code, facts->depth,
					      visit->start, .first_fed = NO_TIME });
		visit->place = (uint32_t)thread->places.count;
		intmap_put(&self->pairs, pair(PAIR_CODE, thread, code),
			   (void *)(uintptr_t)visit->place);
	}

	struct wait_place *place = &thread->places.items[visit->place - 1];

	place->count += visit->count;
	place->time += visit->time;
	place->end = MAX(place->end, visit->end);
	place->was_found |= activity->start_unobserved && visit->start == thread->history->start;
	place->is_last |= visit->end == thread->last_sleep[1].start;
	place->calls_service |= facts->kind == PLACE_READ && is_service(object);
	if (facts->kind == PLACE_FUTEX && object)
		intmap_put(&self->pairs, pair(PAIR_FUTEX, thread, (uintptr_t)object), thread);
}

static uint64_t feeding(const struct place_thread *waker, const struct place_thread *sleeper,
			const struct wait_place *place)
{
	return pair(PAIR_FEEDER, sleeper, hash_pointer(place ? place->code : 0, waker));
}

static bool sleeps_at(const struct wait_places *self, const struct place_thread *thread,
		      const struct wait_place *place)
{
	return intmap_get(&self->pairs, pair(PAIR_CODE, thread, place->code));
}

/* Boyer and Moore's vote, which finds a majority in constant space. */
static void vote(struct wait_place *place, struct place_thread *waker, size_t votes)
{
	if (place->feeder == waker) {
		place->feeder_lead += votes;
	} else if (place->feeder_lead >= votes) {
		place->feeder_lead -= votes;
	} else {
		place->feeder = waker;
		place->feeder_lead = votes - place->feeder_lead;
	}
}

static void count_endings(struct wait_places *self, struct place_thread *thread,
			  const struct place_visit *visit, const struct wait_place *longest)
{
	const struct activity *activity = visit->activity;
	struct wait_place *place = &thread->places.items[visit->place - 1];

	if (activity->end_unobserved || visit->is_cut_short)
		return;
	if (activity->waker) {
		struct place_thread *waker = &self->threads[activity->waker->index];
		uint64_t futex = pair(PAIR_FUTEX, waker, (uintptr_t)activity->reason.object);

		place->by_threads += visit->count;
		place->by_rivals += intmap_get(&self->pairs, futex) ? visit->count : 0;
		if (sleeps_at(self, waker, place) || sleeps_at(self, waker, longest))
			place->by_siblings += visit->count;
		vote(place, waker, visit->count);
		intmap_put(&self->pairs, feeding(waker, thread, place), waker);
		intmap_put(&self->pairs, feeding(waker, thread, NULL), waker);
	} else if (activity->reason.cause == CAUSE_TIMER) {
		place->timed_out += visit->count;
		return;
	} else {
		place->by_outside += visit->count;
	}
	place->first_fed = MIN(place->first_fed, visit->first_end);
	place->last_fed = MAX(place->last_fed, visit->end);
}

static void sum_endings(struct wait_places *self, struct place_thread *thread)
{
	const struct wait_place *longest = thread->places.items;

	vec_each(place, &thread->places)
		if (place->time > longest->time)
			longest = place;
	vec_each(visit, &thread->visits)
		if (visit->place)
			count_endings(self, thread, visit, longest);
	vec_each(place, &thread->places)
		if (place->kind == PLACE_FUTEX && place->timed_out && !place->by_threads)
			place->kind = PLACE_TIMER;
}

static void find_parents(struct wait_places *self)
{
	autofree struct place_thread **mains = xcalloc(self->process_count, sizeof(void *));

	place_thread_each(thread, self)
		if (thread->is_main)
			mains[thread->history->thread->process_index] = thread;
	place_thread_each(thread, self) {
		const struct thread_history *history = thread->history;
		const struct activity *first =
			activity_of(self->histories, history->stretches.items);

		if (first->kind == ACTIVITY_UNBORN && first->waker)
			thread->parent = &self->threads[first->waker->index];
		else if (!thread->is_main)
			thread->parent = mains[history->thread->process_index];
	}
}

void wait_places_find(struct wait_places *self, const struct histories *histories)
{
	autofree struct activity_facts *all = xcalloc(histories->activities.count, sizeof(*all));
	size_t count = histories->threads.count;

	*self = (struct wait_places){ histories, xcalloc(count, sizeof(*self->threads)), count };
	vec_each(history, &histories->threads) {
		if (!history->thread)
			continue;

		struct place_thread *thread = &self->threads[history->thread->index];

		thread->history = history;
		thread->is_main = history->thread->pid == history->thread->tid;
		thread->was_attached = !history->was_forked && !history->first_exec;
		self->process_count =
			MAX(self->process_count, history->thread->process_index + (size_t)1);
		find_visits(thread, histories, all);
		vec_each(visit, &thread->visits) {
			struct activity_facts *facts = &all[visit->activity->index];

			if (!facts->is_known)
				learn(facts, visit->activity);
			if (facts->kind)
				add_visit(self, thread, visit, facts);
		}
	}
	find_parents(self);
	place_thread_each(thread, self)
		sum_endings(self, thread);
}

bool wait_places_has_fed(const struct wait_places *self, const struct place_thread *waker,
			 const struct place_thread *sleeper, const struct wait_place *place)
{
	return intmap_get(&self->pairs, feeding(waker, sleeper, place));
}

void wait_places_free(struct wait_places *self)
{
	place_thread_each(thread, self) {
		vec_free(&thread->places);
		vec_free(&thread->visits);
	}
	free(self->threads);
	intmap_free(&self->pairs);
}
