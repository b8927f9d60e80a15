/* The stack in a snapshot of a blocked thread. `side` is the record that it came in. */
#pragma once

#include "format/snapshot_record.h"
#include "model/resolver.h"

/* Each is NULL if it would have no frames. */
const struct stack *snapshot_user_stack(struct resolver *resolver, const struct sample *side,
					const struct snapshot_record *snapshot);
const struct stack *snapshot_stack(struct resolver *resolver, const struct sample *side,
				   const struct snapshot_record *snapshot);
/* For resolver_stack(), or to look at; free the list. */
typedef VEC(const struct frame *) snapshot_frames;
snapshot_frames snapshot_kernel_frames(struct resolver *resolver,
				       const struct snapshot_record *snapshot);
