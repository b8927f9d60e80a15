/* The interned frames and stacks that all resolvers share. Thread-safe. */
#pragma once

#include <string.h>

#include "base/strpool.h"
#include "model/frame.h"
#include "symbols/source_lines.h"

struct frames *frames_new(struct strpool *strings, struct source_lines *lines);
void frames_free(struct frames *frames);

/* `binary` may be NULL. `time` matters for JIT code alone. */
const struct frame *frames_at(struct frames *frames, struct binary *binary, uint64_t address,
			      char level, uint64_t time);
const struct frame *frames_marker(struct frames *frames, const char *name);
const struct frame *frames_hand_over(struct frames *frames, const char *name);
/* One that was recorded by name, with no address. */
const struct frame *frames_kernel_function(struct frames *frames, const char *function,
					   const char *module);

/* Another address in the binary of a frame that has one. */
const struct frame *frame_beside(const struct frame *frame, uint64_t address);

enum frame_twin {
	TWIN_READABLE,
	TWIN_BRIEF,
	FRAME_TWIN_COUNT,
};

/* The same place under another name, which `spell` allocates when it is first asked for. */
const struct frame *frame_twin(const struct frame *frame, enum frame_twin which,
			       char *(*spell)(const struct frame *frame));

struct source_sites frames_sources(struct frames *frames, const struct frame *frame);
/* Likewise, for any thread and with no set at hand. */
struct source_sites frame_sources(const struct frame *frame);
/* The whole path; or NULL. */
const char *frame_source_file(const struct frame *frame);
/* The frames that one physical frame stands for, innermost first: itself, if nothing is inlined. */
const struct frame *const *frames_inlined(struct frames *frames, const struct frame *frame,
					  size_t *count);
/* Likewise, with no set at hand. */
const struct frame *const *frame_inlined(const struct frame *frame, size_t *count);

/* A stack that has not been interned yet. */
struct stack_key {
	const struct frame *const *frames;
	size_t depth;
	enum stack_end end;
};

static inline bool stack_matches(const void *item, const void *wanted)
{
	const struct stack *stack = item;
	const struct stack_key *key = wanted;

	return stack->depth == key->depth && stack->end == key->end &&
	       (!key->depth || !memcmp(stack->frames, key->frames, key->depth * sizeof(void *)));
}

const struct stack *frames_stack(struct frames *frames, const struct stack_key *key, uint64_t hash);
/* Frees the index of the stacks so far, which live on. A later one may be the twin of one of them.
 */
void frames_forget_stacks(struct frames *frames);
