/* Making resolvers, and reading what they counted. For the pipeline alone. */
#pragma once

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

struct frame_counts {
	uint64_t all, unnamed;
};

struct resolver_tally {
	uint64_t stacks[STACK_END_COUNT];
	uint64_t deep_stacks; /* unwound or not, that were cut at `max_stack` */
	uint64_t dumps_wanted[DUMP_SIZE_CLASSES];
	VEC(struct frame_counts) binaries; /* at a binary's index plus one; first, the unmapped */
};

struct resolver *resolver_new(const struct resolver_options *options);
void resolver_free(struct resolver *resolver);
/* Sets the sample's `frame` and, if `with_stack`, its `stack`. */
void resolver_complete(struct resolver *resolver, struct sample *sample, bool with_stack);
/* Moves what the resolver has counted into `total`. */
void resolver_collect(struct resolver *resolver, struct resolver_tally *total);
