/* Finds the functions that a user's name means, or says why there are none. */
#include "analysis/annotation/functions.h"
#include "analysis/annotation/stack_steps.h"
#include "base/text.h"
#include "model/frames.h"
#include "symbols/symbol_names.h"

enum {
	MOST_NAMES_OFFERED = 5
};

static bool is_exactly(const struct profiled_function *function, const char *name)
{
	const struct symbol *symbol = function->frame->symbol;

	return !strcmp(function->name, name) ||
	       (symbol && symbol->mangled && !strcmp(symbol->mangled, name));
}

static bool is_short_for(const struct profiled_function *function, const char *name)
{
	return name_is_short_for(name, function->name);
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
	return name_is_near(name, function->name);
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
		if (sites.items[i].function && name_is_short_for(name, sites.items[i].function))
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

/*
 * Adds those that have this as another name, as __poll has poll. Returns a frame in the first of
 * their binaries that knows the name at all; or NULL.
 */
static const struct frame *find_aliases(const profiled_functions *all, const char *name,
					profiled_functions *found)
{
	scoped(intmap_free) struct intmap asked = { 0 };
	const struct frame *definer = NULL;

	vec_each(first, all) {
		struct binary *binary = first->frame->binary;
		uint64_t start;

		if (intmap_put(&asked, (uintptr_t)binary, &asked) ||
		    !binary_find_named(binary, name, &start))
			continue;
		definer = definer ?: first->frame;
		vec_each(function, all)
			if (function->frame->binary == binary && function->start == start)
				vec_push(found, *function);
	}
	return definer;
}

static const char *list_names(struct outbuf *out, const profiled_functions *functions)
{
	for (size_t i = 0; i < MIN(functions->count, (size_t)MOST_NAMES_OFFERED); i++)
		out_printf(out, "%s%s", i ? ", " : "", functions->items[i].name);
	if (functions->count > MOST_NAMES_OFFERED)
		out_printf(out, " and %zu more", functions->count - MOST_NAMES_OFFERED);
	return outbuf_string(out);
}

static struct error *explain_absence(struct session *session, const struct tally *const *tallies,
				     size_t tally_count, const profiled_functions *all,
				     const char *name, const struct frame *definer)
{
	scoped(outbuf_free) struct outbuf names = { 0 };
	scoped(profiled_functions_free) profiled_functions hosts =
		hosts_of(session, tallies, tally_count, all, name);
	scoped(profiled_functions_free) profiled_functions near = those_that(is_near, all, name);

	if (hosts.count)
		return error_new("'%s' ran only where it was inlined; annotate %s", name,
				 list_names(&names, &hosts));

	const char *filtered = session->filter ? " that the filters leave" : "";
	const char *offer = near.count ? "; near it: " : all->count ? "; the hottest: " : "";

	list_names(&names, near.count ? &near : all);
	if (definer)
		return error_new("'%s' is in %s, but has no samples%s%s%s%s", name, definer->module,
				 filtered,
				 header_has_stacks(session->header)
					 ? ""
					 : " (record with -g to see callers)",
				 offer, outbuf_string(&names));
	return error_new("%s has no samples in a function named '%s'%s%s%s", session->header->name,
			 name, filtered, offer, outbuf_string(&names));
}

struct error *functions_choose(struct session *session, const struct tally *const *tallies,
			       size_t tally_count, const char *name, profiled_functions *functions)
{
	scoped(profiled_functions_free) profiled_functions all =
		(starts_with(name, "0x") ? functions_rank_apart : functions_rank_named)(
			session, tallies, tally_count, NULL);

	vec_free(functions);
	*functions = those_that(is_exactly, &all, name);

	const struct frame *definer = functions->count ? NULL : find_aliases(&all, name, functions);

	if (!functions->count)
		*functions = those_that(is_short_for, &all, name);
	if (!functions->count && starts_with(name, "0x"))
		*functions = those_that(holds_address, &all, name);
	return functions->count
		       ? NULL
		       : explain_absence(session, tallies, tally_count, &all, name, definer);
}
