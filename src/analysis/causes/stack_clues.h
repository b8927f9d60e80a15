/* What a whole stack says of a sleep. Each stack is judged once, and each frame too. */
#pragma once

#include "analysis/causes/clues.h"
#include "model/session.h"

struct sleeper_clues {
	enum clue kernel;	     /* never CLUE_PLUMBING */
	const char *syscall;	     /* by the kernel's frames; interned, or NULL */
	struct library_clue library; /* by the user's frames nearest the leaf */
	bool is_in_glibc;	     /* the user's leaf is glibc's, and is not syscall() */
	bool is_judged;
};

struct frame_clues;

/* All zeros but for the first is an empty one. */
struct stack_clues {
	struct session *session;
	VEC(struct sleeper_clues) sleepers; /* by the stack's index */
	VEC(uint8_t) wakers;		    /* likewise: 1 + an enum clue, or 0 */
	VEC(struct frame_clues *) frames;   /* by the frame's index */
	struct arena arena;
};

/* By a binary's short name. */
bool is_glibc_module(const char *module);

/* Both take NULL for the stack. The result is valid until the next call. */
const struct sleeper_clues *stack_clues_of_sleeper(struct stack_clues *clues,
						   const struct stack *stack);
enum clue stack_clues_of_waker(struct stack_clues *clues, const struct stack *stack);
void stack_clues_free(struct stack_clues *clues);
