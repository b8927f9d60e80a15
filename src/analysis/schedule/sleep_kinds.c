#include "analysis/schedule/sleep_kinds.h"

#include <fnmatch.h>

#include "analysis/schedule/wait_stacks.h"

enum {
	SAYS_NOTHING = SLEEP_NOT_FOR_IO + 1
};

static int judge(const struct frame *frame)
{
	/* The first that matches decides. */
	static const struct {
		const char *pattern;
		int kind;
	} rules[] = {
		{ "io_schedule*", SLEEP_FOR_IO },
		{ "wait_for_completion_io*", SLEEP_FOR_IO },
		{ "*wait_for_completion*", SAYS_NOTHING },
		{ "*wait_for_common*", SAYS_NOTHING },
		/* another process */
		{ "wait_for_vfork_done*", SLEEP_NOT_FOR_IO },
		{ "kernel_clone*", SLEEP_NOT_FOR_IO },
		{ "*do_fork*", SLEEP_NOT_FOR_IO },
		{ "call_usermodehelper_exec*", SLEEP_NOT_FOR_IO },
		{ "*kthread*", SLEEP_NOT_FOR_IO },
		/* its other threads */
		{ "de_thread*", SLEEP_NOT_FOR_IO },
		{ "begin_new_exec*", SLEEP_NOT_FOR_IO },
		{ "*coredump*", SLEEP_NOT_FOR_IO },
		/* a lock */
		{ "*mutex_*lock*", SLEEP_NOT_FOR_IO },
		{ "*rwsem_*", SLEEP_NOT_FOR_IO },
		{ "rwbase_*", SLEEP_NOT_FOR_IO },
		{ "__down*", SLEEP_NOT_FOR_IO },
		{ "__vma_*", SLEEP_NOT_FOR_IO },
		/* other CPUs */
		{ "*rcu*", SLEEP_NOT_FOR_IO },
		{ "exp_funnel_lock*", SLEEP_NOT_FOR_IO },
		{ "affine_move_task*", SLEEP_NOT_FOR_IO },
		{ "*stop_*cpu*", SLEEP_NOT_FOR_IO },
		{ "stop_machine*", SLEEP_NOT_FOR_IO },
		/* time, or a thaw */
		{ "msleep*", SLEEP_NOT_FOR_IO },
		{ "usleep_range*", SLEEP_NOT_FOR_IO },
		{ "__refrigerator", SLEEP_NOT_FOR_IO },
	};

	if (!frame->function)
		return SLEEP_UNNAMED;
	for (size_t i = 0; i < ARRAY_SIZE(rules); i++)
		if (!fnmatch(rules[i].pattern, frame->function, 0))
			return rules[i].kind;
	return frame_is_scheduler(frame) ? SAYS_NOTHING : SLEEP_FOR_IO;
}

enum sleep_kind sleep_kind_of_frames(const struct frame *const *frames, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		int kind = judge(frames[i]);

		if (kind != SAYS_NOTHING)
			return (enum sleep_kind)kind;
	}
	return SLEEP_UNNAMED;
}

enum sleep_kind sleep_kind_of(struct sleep_kinds *kinds, struct resolver *resolver,
			      const struct sample *departure)
{
	struct words chain = departure->record.callchain;

	if (!chain.count || words_at(chain, 0) != PERF_CONTEXT_KERNEL)
		return SLEEP_UNNAMED;
	for (size_t i = 1; i < chain.count && words_at(chain, i) < PERF_CONTEXT_MAX; i++) {
		const struct frame *frame =
			resolver_address(resolver, departure, words_at(chain, i)).frame;

		vec_extend(&kinds->by_frame, (size_t)frame->index + 1);

		uint8_t *kind = &kinds->by_frame.items[frame->index];

		if (!*kind)
			*kind = (uint8_t)judge(frame);
		if (*kind != SAYS_NOTHING)
			return *kind;
	}
	return SLEEP_UNNAMED;
}

void sleep_kinds_free(struct sleep_kinds *kinds)
{
	vec_free(&kinds->by_frame);
}
