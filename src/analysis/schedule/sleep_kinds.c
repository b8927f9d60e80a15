#include "analysis/schedule/sleep_kinds.h"

#include "analysis/causes/clues.h"

enum {
	SAYS_NOTHING = SLEEP_NOT_FOR_IO + 1
};

static int judge(const struct frame *frame)
{
	if (!frame->function)
		return SLEEP_UNNAMED;
	switch (clue_of_sleeping_in(frame, true)) {
	case CLUE_PLUMBING:
		return SAYS_NOTHING;
	case CLUE_NONE:
	case CLUE_DISK:
	case CLUE_NETWORK:
	case CLUE_PAGE_FAULT:
		return SLEEP_FOR_IO;
	default:
		return SLEEP_NOT_FOR_IO;
	}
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
