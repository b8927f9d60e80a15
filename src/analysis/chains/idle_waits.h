/* Recognises the waits in which a thread only waited for work. When in doubt, a wait is work. */
#pragma once

#include "analysis/chains/histories.h"

struct idle_waits {
	const struct histories *histories;
	uint8_t **bits; /* by thread: one for each stretch, or NULL if none is set */
};

struct idle_waits *idle_waits_find(const struct histories *histories);
/* Takes NULL. */
void idle_waits_free(struct idle_waits *self);

static inline bool stretch_is_idle(const struct idle_waits *self, const struct thread *thread,
				   const struct kept_stretch *stretch)
{
	const uint8_t *bits = self->bits[thread->index];
	size_t at = (size_t)(stretch - history_of(self->histories, thread)->stretches.items);

	return bits && bits[at / 8] >> at % 8 & 1;
}
