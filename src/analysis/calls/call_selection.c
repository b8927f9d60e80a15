#include "analysis/calls/call_selection.h"

struct kept_call {
	uint64_t start, length;
};

/* Kept calls that no kept call has yet been found around, in order. */
typedef VEC(struct kept_call) call_nest;

static uint64_t kept_time_within(struct call_selection *self, const struct timed_call *call)
{
	uint64_t owner = call->goroutine ? hash_mix(call->goroutine, call->thread->process_index)
					 : call->thread->index;
	uint64_t key = hash_mix(hash_mix(0, owner), call->function_index), within = 0;
	call_nest *nest = intmap_get(&self->nests, key);

	if (!nest) {
		nest = xcalloc(1, sizeof(*nest));
		intmap_put(&self->nests, key, nest);
	}
	while (nest->count && vec_last(nest).start >= call->start)
		within += nest->items[--nest->count].length;
	if (call->depth)
		vec_push(nest, (struct kept_call){ call->start, call->end - call->start });
	/* Coroutines of one thread overlap without being nested. */
	return MIN(within, call->nested_time);
}

bool call_selection_admits(struct call_selection *self, const struct timed_call *call,
			   struct span *span)
{
	if (!self->chosen || call->function_index >= self->chosen->functions.count)
		return true;

	const struct call_bounds *bounds = &self->chosen->functions.items[call->function_index];
	uint64_t length = call->end - call->start;

	if (!bounds->is_chosen)
		return true;
	if (!call_bounds_admit(bounds, call->outcome == CALL_RETURNED, length))
		return false;
	span->is_chosen_call = true;
	if (bounds->is_limited && (call->depth || call->nested_time))
		span->weight = length - kept_time_within(self, call);
	return true;
}

void call_selection_free(struct call_selection *self)
{
	intmap_each(slot, &self->nests) {
		vec_free((call_nest *)slot->value);
		free(slot->value);
	}
	intmap_free(&self->nests);
}
