#include "analysis/chains/homes.h"

#include "base/text.h"
#include "model/own_frame.h"

enum {
	/* The evidence for a home. */
	FOR_SHALLOWEST = 8,
	FOR_FED = 6,	/* time and again, by a thread that it did not ask */
	FOR_FIRST = 5,	/* since the thread's birth */
	FOR_LAST = 4,	/* before it chose to exit, or if it is the first too */
	FOR_CHANCE = 1, /* it was there as the recording began or ended */
	ENOUGH_EVIDENCE = 6,
	AGAINST_MUTUAL = 3, /* in a choice between places that have enough */

	MAIN_LOOP_DEPTH = 4, /* a poll that is no deeper is taken for a program's main loop */
	BRIEF_SHARE = 4,     /* what is this many times shorter than another is brief */
	MOST_GENERATIONS = 32,
	MOST_TIERS = 8, /* of servers behind servers */
};

/* What the ways in which a place's waits ended say of it. */
enum place_role {
	ROLE_LOCK,    /* threads take turns there */
	ROLE_PAUSE,   /* it is for time, a signal or an exit */
	ROLE_ASKING,  /* for an answer, or nothing shows that it is not */
	ROLE_MUTUAL,  /* its feeder waits for this thread too, so either may be the one that asks */
	ROLE_WAITING, /* for what others bring unasked */
};

struct resident {
	struct wait_place *home, *mutual_home; /* the second has yet to be borne out */
	bool is_behind_entrance; /* it, or a thread that it stems from, takes callers */
};

struct household {
	bool accepts, has_entrance;
	uint64_t first_served, last_served; /* zero if nothing was */
};

struct home_finder {
	struct wait_places *places;
	struct resident *residents;   /* by thread */
	struct household *households; /* by process */
	bool has_entrance;	      /* any process has */
};

static struct resident *resident_of(const struct home_finder *self,
				    const struct place_thread *thread)
{
	return &self->residents[thread - self->places->threads];
}

static struct household *household_of(const struct home_finder *self,
				      const struct place_thread *thread)
{
	return &self->households[thread->history->thread->process_index];
}

static bool stems_from(const struct place_thread *thread, const struct place_thread *ancestor)
{
	for (int i = 0; i < MOST_GENERATIONS && thread; i++)
		if ((thread = thread->parent) == ancestor)
			return true;
	return false;
}

/* A goroutine that blocks gives up its thread, so the runtime's own sleeps are all for work. */
static bool is_go_scheduler(const struct wait_place *place)
{
	const struct stack *stack = place->example->stack;
	const struct frame *frame = stack && !place->depth ? stack_user_frame(stack) : NULL;

	return frame && frame->function && starts_with(frame->function, "runtime.");
}

static bool is_event_loop(const struct place_thread *thread, const struct wait_place *place)
{
	const char *syscall = place->example->reason.syscall;

	return place->kind == PLACE_POLL && thread->outlives &&
	       (place->depth <= MAIN_LOOP_DEPTH || (syscall && starts_with(syscall, "epoll")));
}

/* What wakes it was not recorded, so whether it serves or calls must show in other ways. */
static enum place_role role_if_fed_from_outside(const struct home_finder *self,
						const struct place_thread *thread,
						const struct wait_place *place)
{
	bool is_served = household_of(self, thread)->accepts ||
			 (thread->parent && resident_of(self, thread->parent)->is_behind_entrance);
	bool is_spare = !thread->is_main && thread->outlives;

	if (place->kind == PLACE_FUTEX)
		return thread->is_main ? ROLE_PAUSE : is_spare ? ROLE_WAITING : ROLE_ASKING;
	if (place->kind == PLACE_POLL || place->example->reason.cause == CAUSE_NETWORK)
		return is_served || (is_spare && place->kind == PLACE_POLL && !place->by_outside)
			       ? ROLE_WAITING
			       : ROLE_ASKING;
	return is_spare ? ROLE_WAITING : ROLE_ASKING;
}

/* A pool's threads wake each other too, as they pass on a signal, but less often. */
static bool is_most(size_t part, const struct wait_place *place)
{
	return 4 * part > 3 * (place->by_threads + place->by_outside);
}

static bool is_fed_by_threads(const struct wait_place *place)
{
	return place->by_threads > place->by_outside;
}

static bool waited_before_start(const struct wait_place *place, const struct place_thread *other)
{
	return !other->was_attached &&
	       place->start < MAX(other->history->start, other->history->first_exec);
}

static enum place_role role_of(const struct home_finder *self, const struct place_thread *thread,
			       const struct wait_place *place)
{
	const struct place_thread *feeder = place->feeder;

	if (place->kind == PLACE_TIMER || place->kind == PLACE_JOIN || place->kind == PLACE_SIGNAL)
		return ROLE_PAUSE;
	if (place->kind == PLACE_ACCEPT || place->kind == PLACE_KERNEL)
		return ROLE_WAITING;
	if (place->calls_service)
		return ROLE_ASKING;
	/* One such wake-up may be the word to stop. */
	if (place->by_threads > 1 && is_most(MAX(place->by_rivals, place->by_siblings), place))
		return ROLE_LOCK;
	if (is_event_loop(thread, place))
		return ROLE_WAITING;
	if (!is_fed_by_threads(place))
		return role_if_fed_from_outside(self, thread, place);
	/* To start a thread is to speak first. */
	if (stems_from(feeder, thread))
		return ROLE_ASKING;
	if (stems_from(thread, feeder) || waited_before_start(place, feeder) ||
	    !wait_places_has_fed(self->places, thread, feeder, NULL))
		return ROLE_WAITING;
	return ROLE_MUTUAL;
}

static bool could_be_home(enum place_role role)
{
	return role != ROLE_LOCK && role != ROLE_PAUSE;
}

static int evidence_for(const struct place_thread *thread, const struct wait_place *place,
			enum place_role role, const struct wait_place *first, uint32_t least_depth)
{
	bool is_first = place == first && !thread->was_attached;
	int evidence =
		(place->depth == least_depth ? FOR_SHALLOWEST : 0) + (is_first ? FOR_FIRST : 0);

	if (role == ROLE_WAITING && place->kind != PLACE_POLL && place->by_threads > 1 &&
	    is_fed_by_threads(place))
		evidence += FOR_FED;
	if (place->is_last && (is_first || !thread->outlives))
		return evidence + FOR_LAST;
	return evidence + (place->is_last || place->was_found ? FOR_CHANCE : 0);
}

/* Of the time from its first wait to the end of its last, over the thread's places. */
static uint64_t longest_use(const struct place_thread *thread)
{
	uint64_t longest = 0;

	vec_each(place, &thread->places)
		longest = MAX(longest, place->end - place->start);
	return longest;
}

static void choose_home(struct home_finder *self, struct place_thread *thread)
{
	VEC(struct wait_place *) loop = { 0 };
	struct resident *resident = resident_of(self, thread);
	uint64_t brief = longest_use(thread) / BRIEF_SHARE;
	uint32_t least_depth = UINT32_MAX;
	int best = 0;

	/* One brief wait is part of a thread's start or end. */
	vec_each(place, &thread->places) {
		if (could_be_home(role_of(self, thread, place)) &&
		    (place->count > 1 || place->was_found || place->time >= brief)) {
			vec_push(&loop, place);
			least_depth = MIN(least_depth, place->depth);
		}
	}
	vec_each(each, &loop) {
		enum place_role role = role_of(self, thread, *each);
		int evidence = evidence_for(thread, *each, role, loop.items[0], least_depth);
		int rank = evidence - (role == ROLE_MUTUAL ? AGAINST_MUTUAL : 0);

		if (role == ROLE_ASKING || evidence < ENOUGH_EVIDENCE || rank <= best)
			continue;
		resident->home = role == ROLE_WAITING ? *each : NULL;
		resident->mutual_home = role == ROLE_MUTUAL ? *each : NULL;
		best = rank;
	}
	vec_free(&loop);
}

static bool is_entrance(const struct wait_place *home)
{
	return home && (home->kind == PLACE_ACCEPT || home->kind == PLACE_POLL);
}

/* Parents come first: the main threads that were there, and then the rest as they appeared. */
static void choose_homes(struct home_finder *self)
{
	place_thread_each(thread, self->places)
		vec_each(place, &thread->places)
			household_of(self, thread)->accepts |= place->kind == PLACE_ACCEPT;
	for (int has_parent = false; has_parent <= true; has_parent++) {
		place_thread_each(thread, self->places) {
			struct resident *resident = resident_of(self, thread);

			if (!!thread->parent != has_parent)
				continue;
			choose_home(self, thread);
			resident->is_behind_entrance = is_entrance(resident->home);
		}
	}
}

/* Of two that wait for each other, the one that gets its jobs elsewhere is the one that asks. */
static bool settle_mutual_homes(struct home_finder *self)
{
	bool has_settled = false;

	place_thread_each(thread, self->places) {
		struct resident *resident = resident_of(self, thread);
		const struct place_thread *feeder =
			resident->mutual_home ? resident->mutual_home->feeder : NULL;
		const struct wait_place *other = feeder ? resident_of(self, feeder)->home : NULL;

		if (!resident->home && other &&
		    !wait_places_has_fed(self->places, thread, feeder, other)) {
			resident->home = resident->mutual_home;
			has_settled = true;
		}
	}
	return has_settled;
}

static const struct frame *from_root(const struct stack *stack, uint32_t level)
{
	return level < stack->depth ? stack->frames[stack->depth - 1 - level] : NULL;
}

/* Stands for the path from the root to the call by which `stack` leaves that of the home. */
static uint64_t way_out(const struct stack *home, const struct stack *stack)
{
	uint64_t path = 0;

	for (uint32_t level = 0; level < stack->depth; level++) {
		const struct frame *frame = from_root(stack, level);

		path = hash_pointer(path, frame);
		if (frame != from_root(home, level))
			return frame->function && frame_origin(frame) == ORIGIN_OWN ? path : 0;
	}
	return 0;
}

/* `jobs` has the least depth of a home, plus 1, by the paths and the places of its thread's jobs.
 */
static void note_job(struct intmap *jobs, uint64_t key, const struct wait_place *home)
{
	uintptr_t known = (uintptr_t)intmap_get(jobs, key);

	if (key && (!known || known > home->depth))
		intmap_put(jobs, key, (void *)((uintptr_t)home->depth + 1));
}

static bool is_job(const struct intmap *jobs, uint64_t key, const struct wait_place *place)
{
	uintptr_t known = (uintptr_t)intmap_get(jobs, key);

	return known && known <= place->depth;
}

static bool lies_in_job(const struct intmap *jobs, const struct wait_place *place)
{
	const struct stack *stack = place->example->stack;
	uint64_t path = 0;

	for (uint32_t level = 0; stack && level < stack->depth; level++)
		if (is_job(jobs, path = hash_pointer(path, from_root(stack, level)), place))
			return true;
	return is_job(jobs, place->code, place);
}

/*
 * A worker that is stuck in a job, or never rests, shows no home of its own, but its siblings do.
 * A main thread's paths do not count, since a child that it forks has its home on one of them.
 */
static void drop_homes_in_jobs(struct home_finder *self)
{
	scoped(intmap_free) struct intmap jobs = { 0 };

	place_thread_each(thread, self->places) {
		const struct wait_place *home = resident_of(self, thread)->home;
		const struct stack *stack = home ? home->example->stack : NULL;

		if (!stack)
			continue;
		vec_each(place, &thread->places)
			if (place != home)
				note_job(&jobs, place->code, home);
		vec_each(visit, &thread->visits)
			if (visit->activity->stack && !thread->is_main && stack->end == STACK_WHOLE)
				note_job(&jobs, way_out(stack, visit->activity->stack), home);
	}
	place_thread_each(thread, self->places) {
		struct resident *resident = resident_of(self, thread);

		if (resident->home && lies_in_job(&jobs, resident->home))
			resident->home = NULL;
	}
}

static void note_service(struct home_finder *self, const struct place_thread *thread,
			 const struct wait_place *home)
{
	struct household *household = household_of(self, thread);

	/* A command may have a helper that polls in vain. */
	if (is_entrance(home) &&
	    (home->kind == PLACE_ACCEPT || home->by_outside || thread->was_attached))
		household->has_entrance = self->has_entrance = true;
	if (home->by_threads + home->by_outside > 1) {
		household->first_served = MIN(household->first_served ?: NO_TIME, home->first_fed);
		household->last_served = MAX(household->last_served, home->last_fed);
	}
}

/* An interpreter comes to one queue by several ways, as it specialises its code. */
static uint64_t queue_of(const struct wait_place *place)
{
	const struct activity *example = place->example;

	if (place->kind != PLACE_FUTEX || !example->reason.object || !place->depth)
		return place->code;
	return hash_pointer(hash_pointer(place->depth, example->reason.object),
			    stack_own_frame(example->stack));
}

/* A loop may poll twice, as one that ticks while it is needed and otherwise dozes. */
static bool ticks_beside(const struct wait_place *place, const struct wait_place *home)
{
	return home && home->kind == PLACE_POLL && place->kind == PLACE_POLL &&
	       place->depth == home->depth &&
	       place->timed_out >= place->by_threads + place->by_outside;
}

/* `homes` has the code and the queue of each. */
static bool is_like_a_home(const struct home_finder *self, const struct intmap *homes,
			   const struct place_thread *thread, const struct wait_place *place)
{
	if (place->calls_service ||
	    (role_of(self, thread, place) == ROLE_ASKING && is_fed_by_threads(place)))
		return false;
	return ticks_beside(place, resident_of(self, thread)->home) ||
	       intmap_get(homes, place->code) || intmap_get(homes, queue_of(place));
}

/* What is one thread's home is that of all that run the same code. */
static void mark_homes(struct home_finder *self)
{
	scoped(intmap_free) struct intmap homes = { 0 };

	place_thread_each(thread, self->places) {
		struct wait_place *home = resident_of(self, thread)->home;

		if (home && home->depth) {
			intmap_put(&homes, home->code, home);
			intmap_put(&homes, queue_of(home), home);
		}
	}
	place_thread_each(thread, self->places) {
		struct resident *resident = resident_of(self, thread);

		vec_each(place, &thread->places) {
			if (place != resident->home && place->kind != PLACE_KERNEL &&
			    !is_go_scheduler(place) && !is_like_a_home(self, &homes, thread, place))
				continue;
			place->is_idle = true;
			resident->home = resident->home ?: place;
			note_service(self, thread, place);
		}
	}
}

static bool others_serve(const struct home_finder *self, const struct place_thread *thread,
			 const struct wait_place *place)
{
	const struct household *household = household_of(self, thread);
	bool may_be_for_child = place->kind == PLACE_SIGNAL ||
				(place->kind == PLACE_JOIN && !place->example->reason.futex_kind);

	if (may_be_for_child && thread->outlives && self->has_entrance)
		return true;
	return household->has_entrance ||
	       (place->start < household->last_served && place->end > household->first_served);
}

/* Whether it waits for answers, so that its pauses are part of a job. */
static bool drives_others(const struct home_finder *self, const struct place_thread *thread)
{
	uint64_t asking = 0, pausing = 0;

	vec_each(place, &thread->places) {
		enum place_role role = role_of(self, thread, place);

		if (role == ROLE_PAUSE)
			pausing += place->time;
		else if (role != ROLE_LOCK && place->count > 1)
			asking += place->time;
	}
	return asking > pausing / BRIEF_SHARE;
}

static bool is_routine(const struct place_thread *thread, const struct wait_place *place)
{
	return place->kind != PLACE_JOIN &&
	       (place->count > 1 || (place->is_last && thread->outlives));
}

/* For a thread with no home: one that only ticks, or that sits by while the others serve. */
static void mark_pauses(struct home_finder *self, struct place_thread *thread)
{
	uint32_t least_depth = UINT32_MAX;
	uint64_t brief = longest_use(thread) / BRIEF_SHARE;

	vec_each(place, &thread->places)
		if (role_of(self, thread, place) == ROLE_PAUSE && is_routine(thread, place) &&
		    place->end - place->start >= brief)
			least_depth = MIN(least_depth, place->depth);
	vec_each(place, &thread->places) {
		if (role_of(self, thread, place) != ROLE_PAUSE)
			continue;

		bool ticks = is_routine(thread, place) && place->depth == least_depth;
		bool sits_by = thread->is_main &&
			       (place->kind == PLACE_JOIN || place->depth <= least_depth);

		place->is_idle = (ticks && !thread->is_main && thread->outlives) ||
				 ((ticks || sits_by) && others_serve(self, thread, place));
	}
}

void homes_mark(struct wait_places *places)
{
	autofree struct resident *residents = xcalloc(places->count, sizeof(*residents));
	autofree struct household *households = xcalloc(places->process_count, sizeof(*households));
	struct home_finder self = { places, residents, households };

	choose_homes(&self);
	drop_homes_in_jobs(&self);
	for (int tier = 0; tier < MOST_TIERS && settle_mutual_homes(&self); tier++)
		;
	drop_homes_in_jobs(&self);
	mark_homes(&self);
	place_thread_each(thread, places)
		if (!resident_of(&self, thread)->home && !drives_others(&self, thread))
			mark_pauses(&self, thread);
}
