/*
 * Different functions of one binary that are spelled alike: overloads, instances of a generic, and
 * static functions. Each is shown with the least that tells it from the others that were added:
 * its parameters, then its source file, then its offset or, if it is inlined, its line. So a name
 * with no rival stays as it is, and the order of adding does not matter. A function is known by its
 * start if it is out of line, and by its declaration if it is inlined; one that is both has one
 * name. Frames may be of several sessions, which outlive the set. All zeros is an empty set. Not
 * thread-safe.
 */
#pragma once

#include "base/arena.h"
#include "base/hash.h"
#include "base/strpool.h"
#include "model/choices.h"
#include "model/frame.h"
#include "symbols/declaration.h"

struct namesakes {
	struct hashset spellings, functions;
	struct strpool *names; /* that have additions; NULL until there is one */
	struct arena arena;
};

/* A JIT's recompilations are one function. */
static inline bool may_have_namesakes(const struct frame *frame)
{
	return frame->symbol && frame->binary && frame->function &&
	       frame->binary->identity.kind != BINARY_JIT;
}

/* NULL unless DWARF tells. For a frame that may have namesakes, on any thread. */
const struct declaration *frame_declaration(const struct frame *frame);
/* Of two frames of one name: 0 if they are of one function, or nothing tells them apart. */
int namesakes_compare(const struct frame *a, const struct frame *b);

void namesakes_add(struct namesakes *namesakes, const struct frame *frame);
/* The frame's function, or an interned text that lives as long as the set. Adds the frame. */
const char *namesakes_name(struct namesakes *namesakes, const struct frame *frame);
/* Whether the list has any name that the frame's function could get here. For any thread. */
bool choices_match_namesake(const struct choices *choices, const struct frame *frame);
void namesakes_free(struct namesakes *namesakes);
