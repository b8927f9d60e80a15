/* --dsos and --symbols on spans. They match whichever of a span's names its row shows. */
#pragma once

#include "analysis/weight.h"

/* What the keys of a table show of a span's code. Other views have none of these. */
enum shown_code {
	SHOWS_FRAME = 1 << 0, /* a key describes one frame */
	SHOWS_MODULE = 1 << 1,
	SHOWS_USER_FRAME = 1 << 2,
};

/* The labels that name a function. */
enum {
	FUNCTION_LABELS = 1 << LABEL_SYSCALL | 1 << LABEL_CALL_SITE
};

/* Where they look besides the row's own frame. */
struct code_filter {
	const struct filter *filter; /* NULL if neither is given */
	bool has_user_function, has_user_module;
	unsigned labels; /* of FUNCTION_LABELS */
};

/* `shown` is of SHOWS_*, and `labels` those that are keys. */
struct code_filter code_filter_of(const struct filter *filter, const struct weight *weight,
				  unsigned shown, unsigned labels);

struct code {
	const struct frame *frame;
	const struct stack *stack; /* needed with `has_user_function` */
	const char *const *labels;
	uint64_t address; /* another that a nameless frame goes by; or 0 */
};

bool code_filter_admits(const struct code_filter *filter, struct code code);

/* The innermost function outside the kernel. A stack that has none has its leaf stand in. */
const struct frame *stack_user_frame(const struct stack *stack);
