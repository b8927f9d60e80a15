/* An uninterruptible sleep is mostly for I/O. Its kernel stack tells of those that are not. */
#pragma once

#include "model/resolver.h"

enum sleep_kind {
	SLEEP_UNNAMED = 1, /* the sample has no kernel frames with names */
	SLEEP_FOR_IO,	   /* or for something that dwell does not know */
	SLEEP_NOT_FOR_IO,
};

/* All zeros is an empty one. */
struct sleep_kinds {
	VEC(uint8_t) by_frame;
};

enum sleep_kind sleep_kind_of(struct sleep_kinds *kinds, struct resolver *resolver,
			      const struct sample *departure);
/* Likewise from the kernel's frames of a snapshot, leaf first. */
enum sleep_kind sleep_kind_of_frames(const struct frame *const *frames, size_t count);
void sleep_kinds_free(struct sleep_kinds *kinds);
