/*
 * The functions that a profile's stacks run through, as the compiler left them: inlined code counts
 * for its host. These are what can be annotated.
 */
#pragma once

#include "analysis/annotation/annotation.h"

/* The entries of one tally that run through a function. */
struct function_part {
	uint64_t heat; /* as the function's, in this tally */
	double weight;
	uint32_t entry_count, last_entry;
	/* From each entry's position to the next, as varints: most are in many functions' parts. */
	struct outbuf gaps;
};

struct profiled_function {
	const struct frame *frame; /* one of its own, not inlined */
	const char *name;	   /* as an annotation's */
	uint64_t start, end;	   /* as frames' addresses; zeros if unknown */
	struct code_cost cost;	   /* in all the tallies */
	/* What it is ranked by: `self` or, under a weight of waits, what it was the program's
	 * innermost in.
	 */
	uint64_t heat;
	struct function_part *parts; /* by tally, from functions_rank_apart(); otherwise NULL */
};

typedef VEC(struct profiled_function) profiled_functions;

void profiled_functions_free(profiled_functions *functions);

/* Hottest first. The caller frees the list. */
profiled_functions functions_rank(struct session *session, const struct tally *const *tallies,
				  size_t tally_count);
/*
 * Likewise, and gives each function its parts, which lie in the arena. Annotating every function
 * from the whole tallies would take quadratic time.
 */
profiled_functions functions_rank_apart(struct session *session, const struct tally *const *tallies,
					size_t tally_count, struct arena *arena);
/* Likewise without nameless code, which spares opening its files. The arena may be NULL. */
profiled_functions functions_rank_named(struct session *session, const struct tally *const *tallies,
					size_t tally_count, struct arena *arena);
/* The ranked tallies with only the entries of the function's parts, if it has those. */
const struct tally *const *function_tallies(const struct profiled_function *function,
					    const struct tally *const *tallies, size_t tally_count,
					    struct arena *arena);
/*
 * Replaces the list with those that go by `name`, which may be mangled, or an address for code with
 * no name. If none does, the error says why, and what is near.
 */
struct error *functions_choose(struct session *session, const struct tally *const *tallies,
			       size_t tally_count, const char *name, profiled_functions *functions);
