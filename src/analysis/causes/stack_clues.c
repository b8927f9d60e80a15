#include "analysis/causes/stack_clues.h"

#include "arch/syscalls.h"
#include "base/text.h"

enum {
	/* From glibc's system call out to its public function, with the inlined calls between. */
	LIBRARY_DEPTH = 10,
};

struct frame_clues {
	enum clue sleeping[2]; /* by is_nearest */
	enum clue waking;
	const char *syscall;
	struct library_clue library;
};

/* As in __x64_sys_read, __do_sys_wait4, or ksys_read, which the first may leave by a jump. */
static const char *syscall_entered_by(struct session *session, const char *function)
{
	const char *mark = strstr(function, "sys_");

	if (!mark ||
	    !(mark == function || starts_with(function, "__") || starts_with(function, "ksys_")))
		return NULL;

	autofree char *name = xstrndup(mark + strlen("sys_"), strcspn(mark + strlen("sys_"), "."));

	if (syscall_number(arch_syscalls(session->header->arch, false), name) < 0)
		return NULL;
	return strpool_add(session->strings, name);
}

static const struct frame_clues *clues_of_frame(struct stack_clues *clues,
						const struct frame *frame)
{
	vec_extend(&clues->frames, (size_t)frame->index + 1);

	struct frame_clues **known = &clues->frames.items[frame->index];

	if (*known)
		return *known;
	*known = arena_alloc(&clues->arena, sizeof(**known));
	if (frame->function && frame->level == 'k')
		**known = (struct frame_clues){
			{ clue_of_sleeping_in(frame, false), clue_of_sleeping_in(frame, true) },
			clue_of_waking_in(frame),
			syscall_entered_by(clues->session, frame->function),
		};
	else if (frame->function)
		(*known)->library = clue_of_library_function(frame->function);
	return *known;
}

/* The clue nearest the leaf holds, unless a caller shows what that I/O or lock is part of. */
static enum clue weigh(enum clue inner, enum clue outer)
{
	if (outer == CLUE_PLUMBING)
		return inner;
	if (outer == (inner == CLUE_LOCK ? CLUE_FUTEX : CLUE_PAGE_FAULT))
		return outer;
	return !inner || (inner == CLUE_DISK && outer == CLUE_NETWORK) ? outer : inner;
}

/* Returns how many there are. */
static size_t judge_kernel_frames(struct stack_clues *clues, const struct stack *stack,
				  struct sleeper_clues *sleeper)
{
	bool is_nearest = true;
	size_t i = 0;

	for (; i < stack->depth && stack->frames[i]->level == 'k'; i++) {
		const struct frame_clues *frame = clues_of_frame(clues, stack->frames[i]);
		enum clue clue = frame->sleeping[is_nearest];

		sleeper->kernel = weigh(sleeper->kernel, clue);
		sleeper->syscall = frame->syscall ?: sleeper->syscall;
		is_nearest &= clue == CLUE_PLUMBING;
	}
	return i;
}

bool is_glibc_module(const char *module)
{
	return starts_with(module, "libc.so.6") || starts_with(module, "libc-2.") ||
	       starts_with(module, "libpthread");
}

/* The innermost function that says anything decides. Those around it may rule out a time limit. */
static void judge_user_frames(struct stack_clues *clues, const struct frame *const *frames,
			      size_t count, struct sleeper_clues *sleeper)
{
	struct library_clue *library = &sleeper->library;

	if (!count)
		return;
	sleeper->is_in_glibc = is_glibc_module(frames[0]->module) &&
			       !(frames[0]->function && !strcmp(frames[0]->function, "syscall"));
	for (size_t i = 0; i < MIN(count, LIBRARY_DEPTH) && frames[i]->binary == frames[0]->binary;
	     i++) {
		struct library_clue clue = clues_of_frame(clues, frames[i])->library;

		/* In a program of its own a function may have any name, and call anything. */
		if (i && !clue.futex_kind && !sleeper->is_in_glibc)
			continue;
		if (!library->clue ||
		    (library->clue == CLUE_FUTEX && !library->futex_kind && clue.futex_kind))
			*library = clue;
		else if (clue.futex_kind == library->futex_kind)
			library->never_times_out |= clue.never_times_out;
	}
}

const struct sleeper_clues *stack_clues_of_sleeper(struct stack_clues *clues,
						   const struct stack *stack)
{
	static const struct sleeper_clues none;

	if (!stack)
		return &none;
	vec_extend(&clues->sleepers, (size_t)stack->index + 1);

	struct sleeper_clues *sleeper = &clues->sleepers.items[stack->index];

	if (unlikely(!sleeper->is_judged)) {
		size_t depth = judge_kernel_frames(clues, stack, sleeper);

		judge_user_frames(clues, stack->frames + depth, stack->depth - depth, sleeper);
		sleeper->is_judged = true;
	}
	return sleeper;
}

enum clue stack_clues_of_waker(struct stack_clues *clues, const struct stack *stack)
{
	if (!stack)
		return CLUE_NONE;
	vec_extend(&clues->wakers, (size_t)stack->index + 1);

	uint8_t *known = &clues->wakers.items[stack->index];

	if (unlikely(!*known)) {
		enum clue clue = CLUE_NONE;

		for (size_t i = 0; !clue && i < stack->depth && stack->frames[i]->level == 'k'; i++)
			clue = clues_of_frame(clues, stack->frames[i])->waking;
		*known = (uint8_t)(1 + (clue == CLUE_OTHER ? CLUE_NONE : clue));
	}
	return *known - 1;
}

void stack_clues_free(struct stack_clues *clues)
{
	vec_free(&clues->sleepers);
	vec_free(&clues->wakers);
	vec_free(&clues->frames);
	arena_free(&clues->arena);
}
