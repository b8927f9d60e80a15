#include "view/why/faults.h"

#include "analysis/causes/clues.h"

enum {
	MOST_SKID_BYTES = 7 /* to the next instruction, as a rule */
};

struct faulting_place {
	uint64_t in_handler, own;
};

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

static uint64_t place_key(const struct frame *frame, uint64_t back)
{
	return hash_mix(hash_pointer(0, frame->binary), frame->address - back);
}

static void add_handler_time(struct fault_finder *self, const struct frame *frame, uint64_t time)
{
	struct faulting_place *place = intmap_get(&self->places, place_key(frame, 0));

	if (!place) {
		place = arena_copy(&self->arena, &(struct faulting_place){ 0 }, sizeof(*place));
		intmap_put(&self->places, place_key(frame, 0), place);
	}
	place->in_handler += time;
}

/* The one that the part was running at, or just after; or NULL. */
static struct faulting_place *place_of(struct fault_finder *self, const struct why_part *part)
{
	struct faulting_place *place = NULL;

	if (part->cause != CAUSE_CPU || !part->run.count || count_kernel_frames(part->run))
		return NULL;
	for (uint64_t back = 0; !place && back <= MOST_SKID_BYTES; back++)
		place = intmap_get(&self->places, place_key(part->run.frames[0], back));
	return place;
}

struct fault_finder fault_finder_of(struct why_group whole)
{
	struct fault_finder self = { 0 };

	vec_each(part, &whole) {
		uint32_t user = count_kernel_frames(part->run);

		if (part->cause == CAUSE_CPU && part->time && user < part->run.count &&
		    is_in_handler(&self, part->run))
			add_handler_time(&self, part->run.frames[user], part->time);
	}
	vec_each(part, &whole) {
		struct faulting_place *place = place_of(&self, part);

		if (place)
			place->own += part->time;
	}
	return self;
}

bool is_running_in_fault(struct fault_finder *self, const struct why_part *part)
{
	const struct faulting_place *place = place_of(self, part);

	return place ? place->own < place->in_handler / 2
		     : part->cause == CAUSE_CPU && is_in_handler(self, part->run);
}

void fault_finder_free(struct fault_finder *self)
{
	intmap_free(&self->clues);
	intmap_free(&self->places);
	arena_free(&self->arena);
}
