#include "analysis/chains/history_order.h"

enum {
	STRETCHES_PER_SLICE = 1 << 14,
	LEAST_PER_THREAD = 4, /* in a slice, so that going through the threads costs little */
};

struct history_cursor {
	const struct thread *thread;
	const struct kept_stretch *next;
};

void histories_visit(const struct histories *histories, history_visitor *visit, void *self)
{
	VEC(struct history_cursor) cursors = { 0 };
	size_t total = 0;

	vec_each(history, &histories->threads) {
		if (history->end)
			vec_push(&cursors, (struct history_cursor){ history->thread,
								    history->stretches.items });
		total += history->stretches.count;
	}

	size_t slices = total / MAX(STRETCHES_PER_SLICE, LEAST_PER_THREAD * cursors.count) + 1;
	uint64_t length = (histories->end - histories->start) / slices;

	for (size_t slice = 1; slice <= slices; slice++) {
		uint64_t end = slice == slices ? NO_TIME : histories->start + slice * length;

		vec_each(cursor, &cursors) {
			const struct kept_stretch *first = cursor->next;

			while (cursor->next->start < end)
				cursor->next++;
			if (cursor->next > first)
				visit(self, cursor->thread, first, cursor->next);
		}
	}
	vec_free(&cursors);
}
