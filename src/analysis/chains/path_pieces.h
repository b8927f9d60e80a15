/* The critical path in order of time, with one piece for each visit to a thread. */
#pragma once

#include "analysis/weight.h"

struct path_piece {
	const struct thread *thread;
	uint64_t start, end;
};

/* All zeros is an empty one. */
struct path_pieces {
	struct span_sink sink;
	/* Their lengths add up to the weight, under the session's filters. */
	VEC(struct path_piece) pieces;
};

/*
 * `weight_name` is the view's --weight, or NULL; "critical-path:END" chooses where the path ends.
 * Returns the consumer to run and free, or NULL if the recording cannot give the path.
 */
struct consumer *path_pieces_open(struct path_pieces *self, struct session *session,
				  const char *weight_name);
/* After the pass, and before the pieces are read. */
void path_pieces_finish(struct path_pieces *self);
void path_pieces_free(struct path_pieces *self);
