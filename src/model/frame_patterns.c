#include "model/frame_patterns.h"

#include <stdatomic.h>

#include "base/memory.h"
#include "model/frames.h"

/* A set of roles has a bit for each. A kept verdict also has this one. */
enum {
	DECIDED = 1 << PATTERN_ROLE_COUNT
};

struct frame_patterns {
	regex_t compiled[PATTERN_ROLE_COUNT];
	unsigned given;
};

struct frame_patterns *frame_patterns_new(void)
{
	return xcalloc(1, sizeof(struct frame_patterns));
}

void frame_patterns_free(struct frame_patterns *patterns)
{
	for (unsigned left = patterns ? patterns->given : 0; left; left &= left - 1)
		regfree(&patterns->compiled[__builtin_ctz(left)]);
	free(patterns);
}

struct error *expression_compile(regex_t *compiled, const char *expression)
{
	char reason[128];

	if (!*expression)
		return error_new("the expression is empty");
	/* regcomp() would take it for the letter. */
	if (strstr(expression, "\\d"))
		return error_new("'%s': write [0-9] for \\d", expression);

	int code = regcomp(compiled, expression, REG_EXTENDED | REG_NOSUB);

	if (code) {
		regerror(code, compiled, reason, sizeof(reason));
		return error_new("'%s' is not a regular expression: %s", expression, reason);
	}
	return NULL;
}

struct error *frame_patterns_set(struct frame_patterns *patterns, enum pattern_role role,
				 const char *expression)
{
	TRY(expression_compile(&patterns->compiled[role], expression));
	patterns->given |= 1U << role;
	return NULL;
}

/* `found`, and the other roles that match the text. */
static unsigned with_text(const struct frame_patterns *patterns, unsigned found, const char *text)
{
	for (unsigned left = text ? patterns->given & ~found : 0; left; left &= left - 1)
		if (!regexec(&patterns->compiled[__builtin_ctz(left)], text, 0, NULL, 0))
			found |= left & -left;
	return found;
}

static unsigned matches_of_frame(const struct frame_patterns *patterns, const struct frame *frame)
{
	_Atomic uint8_t *kept = &((struct frame *)frame)->pattern_matches;
	unsigned found = atomic_load_explicit(kept, memory_order_relaxed);

	if (found)
		return found;
	found = with_text(patterns, DECIDED, frame->function);
	if (frame->binary || frame->level == 'k')
		found = with_text(patterns, found, frame->path);
	if (patterns->given & ~found)
		found = with_text(patterns, found, frame_source_file(frame));
	atomic_store_explicit(kept, (uint8_t)found, memory_order_relaxed);
	return found;
}

bool frame_patterns_match(const struct frame_patterns *patterns, enum pattern_role role,
			  const struct stack *stack)
{
	if (!stack)
		return false;

	_Atomic uint8_t *kept = &((struct stack *)stack)->pattern_matches;
	unsigned found = atomic_load_explicit(kept, memory_order_relaxed);

	if (unlikely(!found)) {
		/* Views show this frame, though it is added only later. */
		bool is_cut = stack->end != STACK_WHOLE && stack->end != STACK_CUT_DEPTH;

		found = with_text(patterns, DECIDED, is_cut ? CUT_STACK_NAME : NULL);
		for (uint32_t i = 0; i < stack->depth && patterns->given & ~found; i++)
			found |= matches_of_frame(patterns, stack->frames[i]);
		atomic_store_explicit(kept, (uint8_t)found, memory_order_relaxed);
	}
	return found >> role & 1;
}
