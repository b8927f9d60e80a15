/*
 * --focus and --ignore. As in pprof, an expression is looked for in a frame's function, source file
 * and binary. The verdict is kept in each frame and stack, so a session has one set of patterns.
 * Any thread may ask.
 */
#pragma once

#include <regex.h>

#include "base/error.h"
#include "model/frame.h"

enum pattern_role {
	PATTERN_FOCUS,
	PATTERN_IGNORE,
	PATTERN_ROLE_COUNT,
};

/* POSIX extended, and only to ask whether it matches. */
struct error *expression_compile(regex_t *compiled, const char *expression);

struct frame_patterns *frame_patterns_new(void);
void frame_patterns_free(struct frame_patterns *patterns);
struct error *frame_patterns_set(struct frame_patterns *patterns, enum pattern_role role,
				 const char *expression);
/* Whether any frame matches. A NULL stack has none. */
bool frame_patterns_match(const struct frame_patterns *patterns, enum pattern_role role,
			  const struct stack *stack);
