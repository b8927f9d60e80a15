#include "view/why/faults.h"

#include "analysis/causes/clues.h"

static uint32_t count_kernel_frames(struct frame_run run)
{
	uint32_t count = 0;

	while (count < run.count && run.frames[count]->level == 'k')
		count++;
	return count;
}

static bool is_in_handler(struct fault_finder *self, struct frame_run run)
{
	for (uint32_t i = count_kernel_frames(run); i--;) {
		uintptr_t name = (uintptr_t)run.frames[i]->function;
		uintptr_t known = name ? (uintptr_t)intmap_get(&self->clues, name) : 0;

		if (name && !known) {
			known = 1 + clue_of_sleeping_in(run.frames[i], false);
			intmap_put(&self->clues, name, (void *)known);
		}
		if (known == 1 + CLUE_PAGE_FAULT)
			return true;
	}
	return false;
}

static int64_t *balance_at(struct fault_finder *self, const struct frame *frame)
{
	uint64_t key = hash_mix(hash_pointer(0, frame->binary), frame->address);
	int64_t *balance = intmap_get(&self->balances, key);

	if (!balance) {
		balance = arena_copy(&self->arena, &(int64_t){ 0 }, sizeof(*balance));
		intmap_put(&self->balances, key, balance);
	}
	return balance;
}

struct fault_finder fault_finder_of(struct why_group whole)
{
	struct fault_finder self = { 0 };

	vec_each(part, &whole) {
		uint32_t user = count_kernel_frames(part->run);

		if (part->cause != CAUSE_CPU || !part->time || user == part->run.count)
			continue;
		if (!user)
			*balance_at(&self, part->run.frames[0]) -= (int64_t)part->time;
		else if (is_in_handler(&self, part->run))
			*balance_at(&self, part->run.frames[user]) += (int64_t)part->time;
	}
	return self;
}

bool is_running_in_fault(struct fault_finder *self, const struct why_part *part)
{
	if (part->cause != CAUSE_CPU || !part->run.count)
		return false;
	return count_kernel_frames(part->run) ? is_in_handler(self, part->run)
					      : *balance_at(self, part->run.frames[0]) > 0;
}

void fault_finder_free(struct fault_finder *self)
{
	intmap_free(&self->clues);
	intmap_free(&self->balances);
	arena_free(&self->arena);
}
