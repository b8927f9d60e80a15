#include "analysis/calls/call_pairing.h"

#include <sys/queue.h>

#include "base/hash.h"
#include "base/vec.h"

enum {
	MOST_OPEN_CALLS = 1 << 18,
	MOST_CALLS_ASIDE = 1 << 16,
	MOST_CALLS_SEARCHED = 1024, /* outwards, for one of the same function */
};

TAILQ_HEAD(open_calls, open_call);

struct open_call {
	struct paired_call call; /* its `end` is the last sign of it */
	struct call_lane *lane;
	struct open_calls *list; /* of its lane */
	TAILQ_ENTRY(open_call) in_lane, by_age;
	uint64_t key, losses_before;
	bool has_jumped, is_looping, was_sighted;
};

/* A thread or a goroutine. Its lists have the innermost call first. */
struct call_lane {
	int32_t pid, tid;
	uint64_t goroutine;
	struct open_calls functions, markers, aside;
	/* For calls with no entry. All is since `since`. */
	uint64_t since, highest_stack_pointer;
	bool has_seen_markers;
	VEC(uint64_t) outermost_time; /* by function */
};

struct call_pairing {
	void (*yield)(void *context, const struct paired_call *call);
	void *context;
	struct intmap lanes, calls;
	struct open_calls under_way, aside; /* oldest first */
	size_t aside_count, goroutines;
	uint64_t since, losses;
	VEC(bool) unwinds; /* by function: whether a call of it was abandoned */
};

const char *call_outcome_name(enum call_outcome outcome)
{
	static const char *const names[CALL_OUTCOME_COUNT] = {
		[CALL_RETURNED] = "returned", [CALL_TAIL_CALLED] = "tail-called",
		[CALL_UNWOUND] = "unwound",   [CALL_STILL_OPEN] = "still-open",
		[CALL_NO_ENTRY] = "no-entry", [CALL_LOST] = "lost",
	};

	return names[outcome];
}

static bool is_marker(const struct call_step *step)
{
	return step->kind == STEP_BEGIN || step->kind == STEP_END;
}

static uint64_t lane_key(int32_t pid, int32_t tid, uint64_t goroutine)
{
	return goroutine ? hash_mix(hash_mix(0, (uint32_t)pid), goroutine)
			 : (uint64_t)(uint32_t)pid << 32 | (uint32_t)tid;
}

/* An address is one stack's in its whole process, so a coroutine may change threads. */
static uint64_t call_key(const struct call_step *step)
{
	uint64_t key = lane_key(step->pid, is_marker(step) || !step->stack_pointer ? step->tid : 0,
				step->goroutine);

	return hash_mix(hash_mix(hash_mix(0, key), step->function), step->stack_pointer);
}

static struct call_lane *lane_of(struct call_pairing *pairing, int32_t pid, int32_t tid,
				 uint64_t goroutine)
{
	uint64_t key = lane_key(pid, tid, goroutine);
	struct call_lane *lane = intmap_get(&pairing->lanes, key);

	if (likely(lane))
		return lane;
	lane = xcalloc(1, sizeof(*lane));
	*lane = (struct call_lane){ pid, tid, goroutine, .since = pairing->since };
	TAILQ_INIT(&lane->functions);
	TAILQ_INIT(&lane->markers);
	TAILQ_INIT(&lane->aside);
	intmap_put(&pairing->lanes, key, lane);
	pairing->goroutines += goroutine != 0;
	return lane;
}

static void drop_if_empty(struct call_pairing *pairing, struct call_lane *lane)
{
	if (!TAILQ_EMPTY(&lane->functions) || !TAILQ_EMPTY(&lane->markers) ||
	    !TAILQ_EMPTY(&lane->aside))
		return;
	intmap_remove(&pairing->lanes, lane_key(lane->pid, lane->tid, lane->goroutine));
	pairing->goroutines -= lane->goroutine != 0;
	vec_free(&lane->outermost_time);
	free(lane);
}

static bool is_aside(const struct open_call *open)
{
	return open->list == &open->lane->aside;
}

/* From `open` outwards. */
static struct open_call *find_call_of(struct open_call *open, uint32_t function)
{
	for (unsigned i = 0; open && i < MOST_CALLS_SEARCHED; i++, open = TAILQ_NEXT(open, in_lane))
		if (open->call.entry.function == function)
			return open;
	return NULL;
}

static uint64_t *outermost_time(struct call_lane *lane, uint32_t function)
{
	vec_extend(&lane->outermost_time, (size_t)function + 1);
	return &lane->outermost_time.items[function];
}

/* Its time so far becomes the nested time of the call around it. */
static void unlink_call(struct call_pairing *pairing, struct open_call *open)
{
	const struct paired_call *call = &open->call;

	if (is_aside(open)) {
		TAILQ_REMOVE(&pairing->aside, open, by_age);
		pairing->aside_count--;
	} else {
		struct open_call *outer =
			find_call_of(TAILQ_NEXT(open, in_lane), call->entry.function);
		uint64_t time = MAX(call->end - call->start, call->nested_time);

		if (outer)
			outer->call.nested_time += time;
		else if (!open->lane->goroutine)
			*outermost_time(open->lane, call->entry.function) += time;
		TAILQ_REMOVE(&pairing->under_way, open, by_age);
	}
	TAILQ_REMOVE(open->list, open, in_lane);
}

static void close_call(struct call_pairing *pairing, struct open_call *open,
		       enum call_outcome outcome)
{
	unlink_call(pairing, open);
	intmap_remove(&pairing->calls, open->key);
	open->call.outcome = outcome;
	open->call.nested_time = MIN(open->call.nested_time, open->call.end - open->call.start);
	pairing->yield(pairing->context, &open->call);
	free(open);
}

static bool spans_loss(const struct call_pairing *pairing, const struct open_call *open)
{
	return open->losses_before != pairing->losses;
}

static void note_sign(const struct call_pairing *pairing, struct open_call *open, uint64_t time)
{
	if (!spans_loss(pairing, open))
		open->call.end = MAX(open->call.end, time);
}

static bool *unwinds(struct call_pairing *pairing, const struct open_call *open)
{
	vec_extend(&pairing->unwinds, (size_t)open->call.entry.function + 1);
	return &pairing->unwinds.items[open->call.entry.function];
}

/* For one that is over, though its return was not seen. */
static void give_up(struct call_pairing *pairing, struct open_call *open)
{
	if (spans_loss(pairing, open)) {
		close_call(pairing, open, CALL_LOST);
	} else if (open->has_jumped) {
		close_call(pairing, open, CALL_TAIL_CALLED);
	} else {
		*unwinds(pairing, open) = true;
		close_call(pairing, open, CALL_UNWOUND);
	}
}

static void set_aside(struct call_pairing *pairing, struct open_call *open)
{
	unlink_call(pairing, open);
	open->list = &open->lane->aside;
	TAILQ_INSERT_HEAD(open->list, open, in_lane);
	TAILQ_INSERT_TAIL(&pairing->aside, open, by_age);
	pairing->aside_count++;
}

static bool returns_alike(const struct call_step *a, const struct call_step *b)
{
	return !a->return_address || !b->return_address || a->return_address == b->return_address;
}

/* Calls at one stack pointer are all under way only if one led to the other by a tail call. */
static void pass_deeper_calls(struct call_pairing *pairing, struct open_calls *list,
			      const struct call_step *step)
{
	for (struct open_call *open = TAILQ_FIRST(list), *outer; open; open = outer) {
		const struct call_step *entry = &open->call.entry;

		if (entry->stack_pointer > step->stack_pointer ||
		    (entry->stack_pointer == step->stack_pointer && returns_alike(entry, step)))
			break;
		outer = TAILQ_NEXT(open, in_lane);
		set_aside(pairing, open);
	}
}

static void on_entry(struct call_pairing *pairing, struct call_lane *lane,
		     const struct call_step *step)
{
	uint64_t key = call_key(step);
	struct open_call *open = intmap_get(&pairing->calls, key);
	struct open_calls *list = is_marker(step) ? &lane->markers : &lane->functions;

	if (open && open->is_looping && returns_alike(&open->call.entry, step) &&
	    !spans_loss(pairing, open)) {
		open->is_looping = false;
		return;
	}
	if (open)
		give_up(pairing, open);

	const struct open_call *outer = find_call_of(TAILQ_FIRST(list), step->function);

	open = xmalloc(sizeof(*open));
	*open = (struct open_call){
		.call = { .entry = *step,
			  .start = step->time,
			  .end = step->time,
			  .depth = outer ? outer->call.depth + 1 : 0,
			  .end_tid = step->tid },
		.lane = lane,
		.list = list,
		.key = key,
		.losses_before = pairing->losses,
	};
	TAILQ_INSERT_HEAD(list, open, in_lane);
	TAILQ_INSERT_TAIL(&pairing->under_way, open, by_age);
	intmap_put(&pairing->calls, key, open);
}

/* It can have been under way all along only if nothing was seen outside it. */
static void on_stray_exit(struct call_pairing *pairing, struct call_lane *lane,
			  const struct call_step *step)
{
	struct paired_call call = { *step, CALL_NO_ENTRY, step->time, step->time,
				    .end_tid = step->tid };
	bool is_first = is_marker(step) ? !lane->has_seen_markers
					: step->stack_pointer > lane->highest_stack_pointer;

	if (is_first && lane->since && lane->since < step->time && !lane->goroutine) {
		uint64_t *time = outermost_time(lane, step->function);

		call.start = lane->since;
		call.nested_time = MIN(*time, call.end - call.start);
		*time = call.end - call.start;
	}
	pairing->yield(pairing->context, &call);
}

static void on_return(struct call_pairing *pairing, struct open_call *open,
		      const struct call_step *step)
{
	note_sign(pairing, open, step->time);
	open->call.end_tid = step->tid;
	close_call(pairing, open, spans_loss(pairing, open) ? CALL_LOST : CALL_RETURNED);
}

static uint64_t distance(const struct open_call *open, const struct call_step *step)
{
	uint64_t entry = open->call.entry.stack_pointer;

	return MAX(entry, step->stack_pointer) - MIN(entry, step->stack_pointer);
}

/* The two markers of a pair may lie in different functions, so the nearest on the stack wins. */
static struct open_call *find_begin(struct call_pairing *pairing, struct call_lane *lane,
				    const struct call_step *step)
{
	struct open_call *best = intmap_get(&pairing->calls, call_key(step)), *outer;

	if (best)
		return best;
	best = find_call_of(TAILQ_FIRST(&lane->markers), step->function);
	while (best && (outer = find_call_of(TAILQ_NEXT(best, in_lane), step->function)) &&
	       distance(outer, step) < distance(best, step)) {
		set_aside(pairing, best);
		best = outer;
	}
	return best;
}

static void on_exit_site(struct call_pairing *pairing, struct call_lane *lane,
			 const struct call_step *step)
{
	struct open_call *open = step->kind == STEP_END
					 ? find_begin(pairing, lane, step)
					 : intmap_get(&pairing->calls, call_key(step));
	bool is_own_return = step->kind == STEP_RETURN || step->kind == STEP_END;

	if (open && step->kind != STEP_END && !returns_alike(&open->call.entry, step)) {
		give_up(pairing, open);
		open = NULL;
	}
	if (!open) {
		if (is_own_return)
			on_stray_exit(pairing, lane, step);
	} else if (is_own_return || step->kind == STEP_TARGET_RETURN) {
		on_return(pairing, open, step);
	} else {
		note_sign(pairing, open, step->time);
		open->is_looping = step->kind == STEP_LOOP;
		open->has_jumped = step->kind == STEP_JUMP;
	}
}

static void keep_within_bounds(struct call_pairing *pairing)
{
	while (unlikely(pairing->aside_count > MOST_CALLS_ASIDE ||
			pairing->calls.count > MOST_OPEN_CALLS)) {
		struct open_call *open =
			TAILQ_FIRST(pairing->aside_count ? &pairing->aside : &pairing->under_way);
		struct call_lane *lane = open->lane;

		if (is_aside(open))
			give_up(pairing, open);
		else
			close_call(pairing, open, CALL_LOST);
		if (lane->goroutine)
			drop_if_empty(pairing, lane);
	}
}

void call_pairing_add(struct call_pairing *pairing, const struct call_step *step)
{
	struct call_lane *lane = lane_of(pairing, step->pid, step->tid, step->goroutine);

	if (!is_marker(step))
		pass_deeper_calls(pairing, &lane->functions, step);
	else if (step->kind == STEP_BEGIN)
		pass_deeper_calls(pairing, &lane->markers, step);
	if (step->kind == STEP_ENTRY || step->kind == STEP_BEGIN)
		on_entry(pairing, lane, step);
	else
		on_exit_site(pairing, lane, step);
	if (is_marker(step))
		lane->has_seen_markers = true;
	else
		lane->highest_stack_pointer = MAX(lane->highest_stack_pointer, step->stack_pointer);
	if (lane->goroutine)
		drop_if_empty(pairing, lane);
	keep_within_bounds(pairing);
}

void call_pairing_review(struct call_pairing *pairing, int32_t pid, int32_t tid, uint64_t time,
			 enum call_sighting (*look)(void *context, const struct call_step *entry),
			 void *context)
{
	struct call_lane *lane = intmap_get(&pairing->lanes, lane_key(pid, tid, 0));

	for (struct open_call *open = lane ? TAILQ_FIRST(&lane->functions) : NULL, *outer; open;
	     open = outer) {
		enum call_sighting sighting = look(context, &open->call.entry);

		if (sighting == SIGHTING_INSIDE && !open->has_jumped) {
			note_sign(pairing, open, time);
			open->was_sighted = true;
		}
		if (sighting != SIGHTING_GONE)
			break;
		outer = TAILQ_NEXT(open, in_lane);
		set_aside(pairing, open);
	}
}

void call_pairing_each_open(const struct call_pairing *pairing,
			    void (*visit)(void *context, const struct call_step *entry),
			    void *context)
{
	for (const struct open_call *open = TAILQ_FIRST(&pairing->under_way); open;
	     open = TAILQ_NEXT(open, by_age))
		if (!open->has_jumped && !spans_loss(pairing, open))
			visit(context, &open->call.entry);
}

/*
 * Where a function's calls get abandoned, so may this one have been, with no later step to tell.
 * Nor does anything tell of a goroutine that panicked and ended.
 */
static void end_call(struct call_pairing *pairing, struct open_call *open, uint64_t time)
{
	if (is_aside(open) || open->has_jumped || spans_loss(pairing, open)) {
		give_up(pairing, open);
		return;
	}
	if (open->was_sighted || (!open->lane->goroutine && !*unwinds(pairing, open)))
		note_sign(pairing, open, time);
	close_call(pairing, open, CALL_STILL_OPEN);
}

static void end_lane(struct call_pairing *pairing, struct call_lane *lane, uint64_t time)
{
	struct open_calls *lists[] = { &lane->aside, &lane->functions, &lane->markers };

	for (size_t i = 0; i < ARRAY_SIZE(lists); i++) {
		for (struct open_call *open = TAILQ_FIRST(lists[i]), *next; open; open = next) {
			next = TAILQ_NEXT(open, in_lane);
			end_call(pairing, open, time);
		}
	}
	drop_if_empty(pairing, lane);
}

typedef VEC(struct call_lane *) call_lane_list;

static int compare_lanes(const void *left, const void *right)
{
	const struct call_lane *a = *(struct call_lane *const *)left;
	const struct call_lane *b = *(struct call_lane *const *)right;

	return ORDER(a->pid, b->pid) ?: ORDER(a->goroutine, b->goroutine) ?: ORDER(a->tid, b->tid);
}

/* `pid` is -1 for all. */
static call_lane_list list_lanes(struct call_pairing *pairing, int32_t pid)
{
	call_lane_list lanes = { 0 };

	intmap_each(slot, &pairing->lanes)
		if (pid == -1 || ((struct call_lane *)slot->value)->pid == pid)
			vec_push(&lanes, slot->value);
	vec_sort(&lanes, compare_lanes);
	return lanes;
}

static void end_lanes(struct call_pairing *pairing, int32_t pid, bool only_goroutines,
		      uint64_t time)
{
	call_lane_list lanes = list_lanes(pairing, pid);

	vec_each(lane, &lanes)
		if ((*lane)->goroutine || !only_goroutines)
			end_lane(pairing, *lane, time);
	vec_free(&lanes);
}

void call_pairing_end_thread(struct call_pairing *pairing, int32_t pid, int32_t tid, uint64_t time)
{
	struct call_lane *lane = intmap_get(&pairing->lanes, lane_key(pid, tid, 0));

	if (lane)
		end_lane(pairing, lane, time);
	/* Go's first thread lasts as long as its process. */
	if (tid == -1 || (tid == pid && pairing->goroutines))
		end_lanes(pairing, pid, tid != -1, time);
}

void call_pairing_begin_thread(struct call_pairing *pairing, int32_t pid, int32_t tid,
			       uint64_t time)
{
	if (tid == -1)
		pairing->since = time;
	else
		lane_of(pairing, pid, tid, 0)->since = time;
}

/* Open calls stay, so that one whose return comes later is still counted once. */
void call_pairing_lose(struct call_pairing *pairing, uint64_t time)
{
	call_lane_list lanes = list_lanes(pairing, -1);

	pairing->losses++;
	pairing->since = time;
	vec_each(lane, &lanes) {
		(*lane)->since = time;
		(*lane)->outermost_time.count = 0;
		drop_if_empty(pairing, *lane);
	}
	vec_free(&lanes);
}

void call_pairing_finish(struct call_pairing *pairing, uint64_t time)
{
	end_lanes(pairing, -1, false, time);
}

struct call_pairing *call_pairing_new(void (*yield)(void *context, const struct paired_call *call),
				      void *context)
{
	struct call_pairing *pairing = xcalloc(1, sizeof(*pairing));

	pairing->yield = yield;
	pairing->context = context;
	TAILQ_INIT(&pairing->under_way);
	TAILQ_INIT(&pairing->aside);
	return pairing;
}

static void discard_call(void *context, const struct paired_call *call)
{
}

void call_pairing_free(struct call_pairing *pairing)
{
	if (!pairing)
		return;
	pairing->yield = discard_call;
	call_pairing_finish(pairing, 0);
	intmap_free(&pairing->lanes);
	intmap_free(&pairing->calls);
	vec_free(&pairing->unwinds);
	free(pairing);
}
