/* Making resolvers, and reading what they counted. For the pipeline and the recorder alone. */
#pragma once

#include "model/broken_chains.h"
#include "model/frames.h"
#include "model/resolver.h"

struct resolver_options {
	struct frames *frames;
	struct unwind_rules *rules;
	enum arch arch;
	size_t max_stack;
	bool expands_inlines;
};

/* Stack dump sizes are tallied by their power of two. */
enum {
	DUMP_SIZE_CLASSES = 64
};

/* 0 for no size. */
static inline unsigned dump_size_class(uint64_t size)
{
	return size > 1 ? MIN(64U - (unsigned)__builtin_clzll(size - 1), DUMP_SIZE_CLASSES - 1U)
			: 0;
}

struct frame_counts {
	uint64_t all, unnamed;
};

struct resolver_tally {
	uint64_t stacks[STACK_END_COUNT];
	uint64_t deep_stacks;	    /* unwound or not, that were cut at `max_stack` */
	uint64_t recorder_stacks;   /* that the recorder unwound */
	struct chain_counts chains; /* that the kernel walked */
	uint64_t dumps_wanted[DUMP_SIZE_CLASSES];
	VEC(struct frame_counts) binaries; /* at a binary's index plus one; first, the unmapped */
};

struct resolver *resolver_new(const struct resolver_options *options);
void resolver_free(struct resolver *resolver);
/* Sets the sample's `frame` and, if `with_stack`, its `stack`. */
void resolver_complete(struct resolver *resolver, struct sample *sample, bool with_stack);
/* A sample's registers and stack bytes, with no callbacks. */
struct unwind_input sampled_stack(enum arch arch, const struct record *sample,
				  const struct sample_details *details);
/* The recorded call chain alone. */
struct calls resolver_chain(struct resolver *resolver, const struct sample *sample);
/* Unwinds in the sample's maps, and adds no inlined calls. `calls` lasts as a `struct calls` does.
 */
struct unwind_result resolver_unwind(struct resolver *resolver, const struct sample *sample,
				     const struct unwind_input *stack, const struct call **calls);
/* Moves what the resolver has counted into `total`. */
void resolver_collect(struct resolver *resolver, struct resolver_tally *total);
