/*
 * Different functions of one binary that are spelled alike: overloads, instances of a generic, and
 * static functions. Each is shown with the least that tells it from the others that were added:
 * its parameters, then its source file, then its offset. So a name with no rival stays as it is,
 * and the order of adding does not matter. Frames may be of several sessions, which outlive the
 * set. All zeros is an empty set. Not thread-safe.
 */
#pragma once

#include "base/arena.h"
#include "base/hash.h"
#include "model/choices.h"
#include "model/frame.h"

struct namesakes {
	struct hashset spellings;
	struct arena arena;
};

/* A JIT's recompilations are one function, and an inlined call has no symbol of its own. */
static inline bool may_have_namesakes(const struct frame *frame)
{
	return frame->symbol && frame->binary && !frame->is_inlined &&
	       frame->binary->identity.kind != BINARY_JIT;
}

void namesakes_add(struct namesakes *namesakes, const struct frame *frame);
/* The frame's function, or a text that lives as long as the set. */
const char *namesakes_name(struct namesakes *namesakes, const struct frame *frame);
/* Whether the list has any name that the frame's function could get here. For any thread. */
bool choices_match_namesake(const struct choices *choices, const struct frame *frame);
void namesakes_free(struct namesakes *namesakes);
