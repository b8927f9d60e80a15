#include "view/why/code.h"

#include "model/frame_name.h"
#include "model/own_frame.h"
#include "model/runtime_names.h"
#include "view/why/hang_words.h"

/* The time under a function, or under one frame of it. */
struct time_under {
	uint64_t time;
	const struct why_part *last_part; /* so that recursion counts once */
};

enum script_rank run_rank(struct frame_run run)
{
	return leading_rank(run.frames, run.count);
}

uint64_t run_own_key(struct frame_run run, unsigned depth)
{
	enum script_rank rank = run_rank(run);
	uint64_t key = 0;

	for (uint32_t i = 0; i < run.count && depth; i++) {
		if (frame_is_telling(run.frames[i], rank)) {
			key = hash_pointer(key, frame_distinct_name(frame_readable(run.frames[i])));
			depth--;
		}
	}
	return key;
}

const char *run_root(struct frame_run run)
{
	enum script_rank rank = run_rank(run) == RANK_PROGRAM ? RANK_PROGRAM : RANK_NATIVE;

	for (uint32_t i = run.count; i--;) {
		const struct frame *frame = run.frames[i];

		/* Java's launcher starts the thread of main(), which is no role. */
		if (!strcmp(frame->module, "libjli.so") ||
		    (rank && frame->function && is_unnamed_script_function(frame->function)))
			return NULL;
		if (frame_is_telling(frame, rank))
			return frame_distinct_name(frame_brief(frame));
	}
	return NULL;
}

/* Where the program's own code has no names, the runtime's function that it called stands in. */
static const struct frame *stand_in(const struct why_part *part)
{
	const struct frame *frame = part->is_hop ? NULL : stack_own_frame(part->entry->stack);

	return frame && frame->function && !part->syscall &&
			       frame_origin(frame) == ORIGIN_RUNTIME &&
			       !is_start_function(frame->function)
		       ? frame
		       : NULL;
}

typedef VEC(const struct frame *) frame_list;

static void list_frames(const struct why_part *part, frame_list *frames)
{
	const struct frame *called = stand_in(part);
	enum script_rank rank = run_rank(part->run);

	frames->count = 0;
	if (called)
		vec_push(frames, called);
	for (uint32_t i = 0; i < part->run.count; i++)
		if (frame_is_telling(part->run.frames[i], rank))
			vec_push(frames, frame_readable(part->run.frames[i]));
}

static struct time_under *time_under(struct intmap *map, const void *key, struct arena *arena)
{
	struct time_under *under = intmap_get(map, (uintptr_t)key);

	if (!under) {
		under = arena_copy(arena, &(struct time_under){ 0 }, sizeof(*under));
		intmap_put(map, (uintptr_t)key, under);
	}
	return under;
}

struct code_search {
	struct intmap times; /* by a function's name, and by its innermost frame */
	frame_list frames;
	struct arena arena;
};

static void add_up(struct code_search *search, const struct why_part *part)
{
	list_frames(part, &search->frames);
	vec_each(frame, &search->frames) {
		struct time_under *under =
			time_under(&search->times, frame_distinct_name(*frame), &search->arena);

		if (under->last_part == part)
			continue;
		under->last_part = part;
		under->time += part->time;
		time_under(&search->times, *frame, &search->arena)->time += part->time;
	}
}

static uint64_t time_of(const struct code_search *search, const void *key)
{
	const struct time_under *under = intmap_get(&search->times, (uintptr_t)key);

	return under ? under->time : 0;
}

/* The part's functions that hold most of `whole`, each once. Returns how many there are. */
static size_t keep_heavy(struct code_search *search, const struct why_part *part, uint64_t whole)
{
	size_t count = 0;

	list_frames(part, &search->frames);
	vec_each(frame, &search->frames) {
		struct time_under *under =
			intmap_get(&search->times, (uintptr_t)frame_distinct_name(*frame));

		if (is_most(under->time, whole) && under->last_part) {
			under->last_part = NULL;
			search->frames.items[count++] = *frame;
		}
	}
	search->frames.count = count;
	vec_each(frame, &search->frames)
		time_under(&search->times, frame_distinct_name(*frame), &search->arena)->last_part =
			part;
	return count;
}

static void find_line(struct why_code *code, const struct frame *frame, struct resolver *resolver)
{
	struct source_site site = site_of_frame(resolver, frame);

	if (site.file) {
		code->file = basename(site.file);
		code->line = site.line;
	}
}

/*
 * Stacks may be cut short or recurse, so there is no one tree to descend. The order of the heavy
 * functions comes from a stack that has as many of them as any.
 */
struct why_code code_of_group(struct why_group group, struct resolver *resolver)
{
	struct code_search search = { 0 };
	struct why_code code = { 0 };
	const struct why_part *best = NULL;
	size_t best_count = 0;
	uint64_t best_time = 0;

	vec_each(part, &group)
		add_up(&search, part);
	vec_each(part, &group) {
		size_t count = keep_heavy(&search, part, group.time);
		uint64_t time = count ? time_of(&search, search.frames.items[0]) : 0;

		if (count && (ORDER(count, best_count) ?: ORDER(time, best_time)
				      ?: ORDER(best->entry->index, part->entry->index)) > 0) {
			best = part;
			best_count = count;
			best_time = time;
		}
	}
	if (best) {
		keep_heavy(&search, best, group.time);
		code.count = MIN(best_count, MOST_NAMED_FUNCTIONS);
		for (size_t i = 0; i < code.count; i++)
			code.functions[i] =
				frame_distinct_name(frame_brief(search.frames.items[i]));
		code.whole_name = frame_distinct_name(search.frames.items[0]);
		code.is_inlined = search.frames.items[0]->is_inlined;
		code.time = time_of(&search, code.whole_name);
		if (frame_origin(search.frames.items[0]) == ORIGIN_OWN)
			find_line(&code, search.frames.items[0], resolver);
	}
	intmap_free(&search.times);
	vec_free(&search.frames);
	arena_free(&search.arena);
	return code;
}
