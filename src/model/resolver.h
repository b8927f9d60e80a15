/* Turns addresses into frames and stacks. One for each thread; they share what they find. */
#pragma once

#include "model/sample.h"
#include "symbols/source_lines.h"
#include "tracepoint/printer.h"

struct resolver;

/* One step of a stack in its process. */
struct call {
	const struct frame *frame;
	const struct map *map; /* or NULL */
	uint64_t ip;
};

struct calls {
	const struct call *items; /* leaf first; valid until the next resolver_walk() */
	size_t count;
	enum stack_end end;
};

/* The sample's own ip. */
struct call resolver_ip(struct resolver *resolver, const struct sample *sample);
/* Any address, in the user's maps or else the kernel's: a branch, a data address, a call site. */
struct call resolver_address(struct resolver *resolver, const struct sample *sample, uint64_t ip);
/* The recorded call chain, then the unwound user stack with its inlined calls. */
struct calls resolver_walk(struct resolver *resolver, const struct sample *sample);
/* Likewise without the kernel's frames, whose symbols are then never loaded; NULL if it has none.
 */
const struct stack *resolver_user_stack(struct resolver *resolver, const struct sample *sample);

/* A user stack that the recorder unwound, in the maps of any record; NULL if it is empty. */
const struct stack *resolver_unwound_stack(struct resolver *resolver, const struct sample *sample,
					   struct words ips, enum stack_end end);

/* The stack with these frames, leaf first. */
const struct stack *resolver_stack(struct resolver *resolver, const struct frame *const *frames,
				   size_t depth, enum stack_end end);
/* A frame that stands for no code, such as "[not sampled]". */
const struct frame *resolver_marker(struct resolver *resolver, const char *name);
/* Likewise, between the stack of a thread that waits and that of the one that it waits for. */
const struct frame *resolver_hand_over(struct resolver *resolver, const char *name);
/* A kernel frame that was recorded by name. */
const struct frame *resolver_kernel_function(struct resolver *resolver, const char *function,
					     const char *module);
/* Every source site at the frame's address; `frame->site` is its own. */
struct source_sites resolver_sources(struct resolver *resolver, const struct frame *frame);
/* Likewise of the call that returns to the frame's address, which is not its function's first. */
struct source_sites resolver_sources_of_call(struct resolver *resolver, const struct frame *frame);
/* For tp_print(), with the kernel's maps at the sample's time. Valid until the next such call. */
const struct tp_symbols *resolver_kernel_symbols(struct resolver *resolver,
						 const struct sample *sample);
