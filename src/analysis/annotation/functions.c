#include "analysis/annotation/functions.h"

#include "analysis/annotation/stack_steps.h"
#include "base/spelling.h"
#include "base/text.h"
#include "disassembly/disassembly.h"
#include "model/frames.h"
#include "model/own_frame.h"

enum {
	MOST_NAMES_OFFERED = 5
};

struct ranked_function {
	struct profiled_function function;
	struct cost_meter meter;
};

struct function_ranking {
	struct session *session;
	bool has_nameless; /* finding where such code starts and ends takes reading it */
	VEC(struct ranked_function *) all, nameless, by_frame;
	struct hashset named;
	struct arena arena;
};

static struct ranked_function *add_function(struct function_ranking *ranking,
					    struct ranked_function model)
{
	struct ranked_function *function = arena_copy(&ranking->arena, &model, sizeof(model));

	vec_push(&ranking->all, function);
	return function;
}

static bool holds_frame(const void *function, const void *frame)
{
	return frames_share_function(((const struct ranked_function *)function)->function.frame,
				     frame);
}

static struct ranked_function *named_function(struct function_ranking *ranking,
					      const struct frame *frame)
{
	uint64_t hash = hash_mix(hash_pointer(0, frame->binary), frame->symbol->start);
	struct ranked_function *function = hashset_find(&ranking->named, hash, holds_frame, frame);

	if (!function) {
		function = add_function(
			ranking,
			(struct ranked_function){
				{ frame->is_inlined ? frame_beside(frame, frame->address) : frame,
				  frame->symbol->name, frame->symbol->start,
				  frame->symbol->end } });
		hashset_add(&ranking->named, hash, function);
	}
	return function;
}

/* All of a binary's nameless code that cannot be read is one function, which fails once. */
static struct ranked_function *nameless_function(struct function_ranking *ranking,
						 const struct frame *frame)
{
	struct ranked_function *unread = NULL;

	vec_each(known, &ranking->nameless) {
		if ((*known)->function.frame->binary != frame->binary)
			continue;
		if (frame->address >= (*known)->function.start &&
		    frame->address < (*known)->function.end)
			return *known;
		if (!(*known)->function.end)
			unread = *known;
	}

	scoped(disassembly_free) struct disassembly listing = { 0 };
	struct error *error = disassembly_read(
		&(struct disassembly_request){ frame->binary, NULL, frame->address }, &listing);
	struct ranked_function model = { { frame, frame->module } };

	if (!error) {
		autofree char *name = xasprintf("%#" PRIx64, listing.start + listing.link_bias);

		model.function.name = strpool_add(ranking->session->strings, name);
		model.function.start = listing.start;
		model.function.end = listing.end;
	}
	error_free(error);
	if (!model.function.end && unread)
		return unread;
	vec_push(&ranking->nameless, add_function(ranking, model));
	return vec_last(&ranking->nameless);
}

/* NULL for a frame that stands for no code. */
static struct ranked_function *function_of(struct function_ranking *ranking,
					   const struct frame *frame)
{
	if (!frame || !frame->binary || !(frame->symbol || ranking->has_nameless))
		return NULL;
	vec_extend(&ranking->by_frame, (size_t)frame->index + 1);
	if (!ranking->by_frame.items[frame->index])
		ranking->by_frame.items[frame->index] =
			(frame->symbol ? named_function : nameless_function)(ranking, frame);
	return ranking->by_frame.items[frame->index];
}

static void count_entry(struct function_ranking *ranking, const struct tally *tally,
			const struct profile_entry *entry, uint64_t visit)
{
	/* Every wait ends in the same few functions of the kernel and the C library. */
	const struct frame *hot = tally->weight->is_per_event || !entry->stack
					  ? entry->frame
					  : stack_own_frame(entry->stack);

	for (struct stack_step step = { entry }; stack_step_next(&step);) {
		struct ranked_function *function = function_of(ranking, step.frame);

		if (!function)
			continue;
		cost_add(&function->function.cost, &function->meter, entry->amount,
			 step.kind == STEP_LEAF, visit);
		/* The step of a call that ends its function is a byte before the stack's frame. */
		if (hot && hot->binary == step.frame->binary &&
		    hot->address - step.frame->address <= 1) {
			function->function.heat += entry->amount.weight;
			hot = NULL;
		}
	}
}

static int compare_functions(const void *first, const void *second)
{
	const struct ranked_function *x = *(const struct ranked_function *const *)first;
	const struct ranked_function *y = *(const struct ranked_function *const *)second;
	const struct profiled_function *a = &x->function, *b = &y->function;

	return ORDER(b->heat, a->heat) ?: ORDER(b->cost.total.weight, a->cost.total.weight)
	       ?: strcmp(a->name, b->name) ?: strcmp(a->frame->path, b->frame->path) ?: ORDER(a->start, b->start);
}

static profiled_functions rank(struct function_ranking ranking, const struct tally *const *tallies,
			       size_t tally_count)
{
	profiled_functions functions = { 0 };
	uint64_t visit = 0;

	for (size_t i = 0; i < tally_count; i++)
		vec_each(entry, &tallies[i]->entries)
			count_entry(&ranking, tallies[i], *entry, ++visit);
	vec_sort(&ranking.all, compare_functions);
	vec_each(function, &ranking.all)
		vec_push(&functions, (*function)->function);
	vec_free(&ranking.all);
	vec_free(&ranking.nameless);
	vec_free(&ranking.by_frame);
	hashset_free(&ranking.named);
	arena_free(&ranking.arena);
	return functions;
}

profiled_functions functions_rank(struct session *session, const struct tally *const *tallies,
				  size_t tally_count)
{
	return rank((struct function_ranking){ session, true }, tallies, tally_count);
}

static bool is_exactly(const struct profiled_function *function, const char *name)
{
	const struct symbol *symbol = function->frame->symbol;

	return !strcmp(function->name, name) ||
	       (symbol && symbol->mangled && !strcmp(symbol->mangled, name));
}

/* "parse" also means "parse.part.0", "parse(int)", "parse<T>" and "json::parse". */
static bool is_short_for(const struct profiled_function *function, const char *name)
{
	for (const char *at = function->name; at; at = strstr(at, "::"), at += at ? 2 : 0) {
		const char *rest = after_prefix(at, name);

		if (rest && strchr(".(<", *rest))
			return true;
	}
	return false;
}

/* `report` gives nameless code the addresses of its frames. */
static bool holds_address(const struct profiled_function *function, const char *name)
{
	char *end;
	uint64_t address = strtoull(name, &end, 16);

	return !*end && address >= function->start && address < function->end;
}

static bool is_near(const struct profiled_function *function, const char *name)
{
	size_t length = strlen(name);

	return strcasestr(function->name, name) ||
	       (length <= LONGEST_MISTYPED &&
		edit_distance(name, function->name) <= MAX(length / 4, 1));
}

static profiled_functions those_that(bool (*match)(const struct profiled_function *, const char *),
				     const profiled_functions *all, const char *name)
{
	profiled_functions found = { 0 };

	vec_each(function, all)
		if (match(function, name))
			vec_push(&found, *function);
	return found;
}

static bool inlines(struct session *session, const struct frame *frame, const char *name)
{
	struct source_sites sites = resolver_sources(session->resolver, frame);

	for (size_t i = 0; i + 1 < sites.count; i++)
		if (sites.items[i].function &&
		    is_short_for(&(struct profiled_function){ .name = sites.items[i].function },
				 name))
			return true;
	return false;
}

/* Those that have weight in code that was inlined from a function of this name. */
static profiled_functions hosts_of(struct session *session, const struct tally *const *tallies,
				   size_t tally_count, const profiled_functions *all,
				   const char *name)
{
	struct intmap seen = { 0 }, hosts = { 0 };
	profiled_functions found = { 0 };

	for (size_t i = 0; i < tally_count; i++)
		vec_each(entry, &tallies[i]->entries)
			for (struct stack_step step = { *entry }; stack_step_next(&step);) {
				const struct frame *frame = step.frame;

				if (frame->symbol && !intmap_put(&seen, (uintptr_t)frame, &seen) &&
				    inlines(session,
					    frame_beside(frame, frame->address -
									(step.kind == STEP_CALLER)),
					    name))
					intmap_put(&hosts, (uintptr_t)frame->symbol, &hosts);
			}
	vec_each(function, all)
		if (intmap_get(&hosts, (uintptr_t)function->frame->symbol))
			vec_push(&found, *function);
	intmap_free(&seen);
	intmap_free(&hosts);
	return found;
}

static const char *list_names(struct outbuf *out, const profiled_functions *functions)
{
	for (size_t i = 0; i < MIN(functions->count, (size_t)MOST_NAMES_OFFERED); i++)
		out_printf(out, "%s%s", i ? ", " : "", functions->items[i].name);
	if (functions->count > MOST_NAMES_OFFERED)
		out_printf(out, " and %zu more", functions->count - MOST_NAMES_OFFERED);
	return outbuf_string(out);
}

void profiled_functions_free(profiled_functions *functions)
{
	vec_free(functions);
}

static struct error *explain_absence(struct session *session, const struct tally *const *tallies,
				     size_t tally_count, const profiled_functions *all,
				     const char *name)
{
	scoped(outbuf_free) struct outbuf names = { 0 };
	scoped(profiled_functions_free) profiled_functions hosts =
		hosts_of(session, tallies, tally_count, all, name);
	scoped(profiled_functions_free) profiled_functions near = those_that(is_near, all, name);

	if (hosts.count)
		return error_new("'%s' ran only where it was inlined; annotate %s", name,
				 list_names(&names, &hosts));
	return error_new("%s has no samples in a function named '%s'%s%s%s", session->header->name,
			 name, session->filter ? " that the filters leave" : "",
			 near.count   ? "; near it: "
			 : all->count ? "; the hottest: "
				      : "",
			 list_names(&names, near.count ? &near : all));
}

struct error *functions_choose(struct session *session, const struct tally *const *tallies,
			       size_t tally_count, const char *name, profiled_functions *functions)
{
	scoped(profiled_functions_free) profiled_functions all =
		rank((struct function_ranking){ session, starts_with(name, "0x") }, tallies,
		     tally_count);

	vec_free(functions);
	*functions = those_that(is_exactly, &all, name);
	if (!functions->count)
		*functions = those_that(is_short_for, &all, name);
	if (!functions->count && starts_with(name, "0x"))
		*functions = those_that(holds_address, &all, name);
	return functions->count ? NULL : explain_absence(session, tallies, tally_count, &all, name);
}
