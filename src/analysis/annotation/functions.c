#include "analysis/annotation/functions.h"

#include "analysis/annotation/stack_steps.h"
#include "base/binary_out.h"
#include "base/varint.h"
#include "disassembly/disassembly.h"
#include "model/frames.h"
#include "model/own_frame.h"

struct ranked_function {
	struct profiled_function function;
	struct cost_meter meter;
};

struct function_ranking {
	struct session *session;
	const struct tally *const *tallies;
	size_t tally_count;
	bool has_nameless; /* finding where such code starts and ends takes reading its file */
	struct arena *part_arena; /* or NULL */
	VEC(struct ranked_function *) all, by_frame;
	struct hashset by_start;
	struct arena arena;
};

static bool is_function(const void *item, const void *key)
{
	const struct profiled_function *a = &((const struct ranked_function *)item)->function,
				       *b = key;

	return a->start == b->start && frames_share_function(a->frame, b->frame);
}

/* All of a binary's nameless code that cannot be read is one function, which fails once. */
static struct profiled_function identify(const struct frame *frame)
{
	struct profiled_function function = { frame->is_inlined
						      ? frame_beside(frame, frame->address)
						      : frame };

	if (frame->symbol) {
		function.name = frame->symbol->name;
		function.start = frame->symbol->start;
		function.end = frame->symbol->end;
		return function;
	}
	if (!disassembly_bounds(frame->binary, frame->address, &function.start, &function.end))
		function.start = function.end = 0;
	return function;
}

static struct ranked_function *intern_function(struct function_ranking *ranking,
					       const struct frame *frame)
{
	struct profiled_function key = identify(frame);
	uint64_t hash = hash_mix(hash_pointer(0, frame->binary), key.start);
	struct ranked_function *function =
		hashset_find(&ranking->by_start, hash, is_function, &key);

	if (function)
		return function;
	if (!key.name)
		key.name = key.end ? nameless_code_name(ranking->session, frame->binary, key.start)
				   : frame->module;
	function = arena_copy(&ranking->arena, &(struct ranked_function){ key }, sizeof(*function));
	if (ranking->part_arena)
		function->function.parts = arena_alloc(
			ranking->part_arena, ranking->tally_count * sizeof(struct function_part));
	hashset_add(&ranking->by_start, hash, function);
	vec_push(&ranking->all, function);
	return function;
}

/* NULL for a frame that stands for no code. */
static struct ranked_function *function_of(struct function_ranking *ranking,
					   const struct stack_step *step)
{
	const struct frame *frame = step->frame;

	if (!frame->binary || !(frame->symbol || ranking->has_nameless))
		return NULL;
	if (!frame->symbol && step->kind == STEP_CALLER)
		frame = frame_beside(frame, frame->address - 1);
	vec_extend(&ranking->by_frame, (size_t)frame->index + 1);
	if (!ranking->by_frame.items[frame->index])
		ranking->by_frame.items[frame->index] = intern_function(ranking, frame);
	return ranking->by_frame.items[frame->index];
}

static void part_add(struct function_part *part, uint32_t position, uint64_t weight)
{
	out_varint(&part->gaps, position - part->last_entry);
	part->last_entry = position;
	part->entry_count++;
	part->weight += (double)weight;
}

static void count_entry(struct function_ranking *ranking, size_t column, uint32_t position,
			uint64_t visit)
{
	const struct profile_entry *entry = ranking->tallies[column]->entries.items[position];
	/* Every wait ends in the same few functions of the kernel and the C library. */
	const struct frame *hot = ranking->tallies[column]->weight->is_per_event || !entry->stack
					  ? entry->frame
					  : stack_own_frame(entry->stack);

	for (struct stack_step step = { entry }; stack_step_next(&step);) {
		struct ranked_function *function = function_of(ranking, &step);

		if (!function)
			continue;

		struct function_part *parts = function->function.parts;

		if (parts && function->meter.total_visit != visit)
			part_add(&parts[column], position, entry->amount.weight);
		cost_add(&function->function.cost, &function->meter, entry->amount,
			 step.kind == STEP_LEAF, visit);
		/* The step of a call that ends its function is a byte before the stack's frame. */
		if (hot && hot->binary == step.frame->binary &&
		    hot->address - step.frame->address <= 1) {
			function->function.heat += entry->amount.weight;
			if (parts)
				parts[column].heat += entry->amount.weight;
			hot = NULL;
		}
	}
}

static void move_gaps(struct arena *arena, struct function_part *part)
{
	autofree char *gaps = part->gaps.data;
	size_t size = part->gaps.size;

	part->gaps = (struct outbuf){ size ? arena_copy(arena, gaps, size) : NULL, size };
}

static int compare_functions(const void *first, const void *second)
{
	const struct ranked_function *x = *(const struct ranked_function *const *)first;
	const struct ranked_function *y = *(const struct ranked_function *const *)second;
	const struct profiled_function *a = &x->function, *b = &y->function;

	return ORDER(b->heat, a->heat) ?: ORDER(b->cost.total.weight, a->cost.total.weight)
	       ?: strcmp(a->name, b->name) ?: strcmp(a->frame->path, b->frame->path) ?: ORDER(a->start, b->start);
}

static profiled_functions rank(struct function_ranking ranking)
{
	profiled_functions functions = { 0 };
	uint64_t visit = 0;

	for (size_t i = 0; i < ranking.tally_count; i++)
		for (uint32_t at = 0; at < ranking.tallies[i]->entries.count; at++)
			count_entry(&ranking, i, at, ++visit);
	vec_sort(&ranking.all, compare_functions);
	vec_each(function, &ranking.all) {
		for (size_t i = 0; ranking.part_arena && i < ranking.tally_count; i++)
			move_gaps(ranking.part_arena, &(*function)->function.parts[i]);
		vec_push(&functions, (*function)->function);
	}
	vec_free(&ranking.all);
	vec_free(&ranking.by_frame);
	hashset_free(&ranking.by_start);
	arena_free(&ranking.arena);
	return functions;
}

profiled_functions functions_rank(struct session *session, const struct tally *const *tallies,
				  size_t tally_count)
{
	return functions_rank_apart(session, tallies, tally_count, NULL);
}

profiled_functions functions_rank_apart(struct session *session, const struct tally *const *tallies,
					size_t tally_count, struct arena *arena)
{
	return rank((struct function_ranking){ session, tallies, tally_count, true, arena });
}

profiled_functions functions_rank_named(struct session *session, const struct tally *const *tallies,
					size_t tally_count, struct arena *arena)
{
	return rank((struct function_ranking){ session, tallies, tally_count, false, arena });
}

const struct tally *const *function_tallies(const struct profiled_function *function,
					    const struct tally *const *tallies, size_t tally_count,
					    struct arena *arena)
{
	if (!function->parts)
		return tallies;

	const struct tally **narrowed = arena_alloc(arena, tally_count * sizeof(void *));

	for (size_t i = 0; i < tally_count; i++) {
		const struct function_part *part = &function->parts[i];
		struct tally *own = arena_copy(arena, tallies[i], sizeof(*own));
		struct cursor gaps = cursor_over(part->gaps.data, part->gaps.size, false);
		uint32_t position = 0;

		own->entries.items = arena_alloc(arena, part->entry_count * sizeof(void *));
		own->entries.count = own->entries.capacity = part->entry_count;
		vec_each(entry, &own->entries)
			*entry = tallies[i]->entries.items[position += cursor_varint(&gaps)];
		narrowed[i] = own;
	}
	return narrowed;
}

void profiled_functions_free(profiled_functions *functions)
{
	vec_free(functions);
}
