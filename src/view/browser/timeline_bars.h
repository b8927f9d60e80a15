/* Threads' states and the critical path, as one character for each column of the timeline. */
#pragma once

#include "view/browser/follow.h"

#define TIMELINE_LEGEND "= running  + needs a CPU  . asleep  i I/O   on the critical path: # * ~ I"

/* Columns of equal length. */
struct time_scale {
	uint64_t start, step;
	int columns;
};

static inline uint64_t column_start(struct time_scale scale, int column)
{
	return scale.start + (uint64_t)column * scale.step;
}

/* Gives each column the thread that has most of the path in it, or NULL. */
void path_by_column(const struct path_pieces *path, struct time_scale scale,
		    const struct thread **threads);
/* Gives each column the state that fills most of it; a space where the thread did not exist. */
void bar_of_history(const struct histories *histories, const struct thread_history *history,
		    struct time_scale scale, char *bar);
/* For a recording with no states: a dash wherever the thread existed. */
void bar_of_life(const struct thread *thread, struct time_scale scale, char *bar);
/* The character for this state where it is on the critical path. */
char bar_on_path(char state);
/* The stretch that fills most of a column, preferring any that was observed. */
const struct kept_stretch *stretch_in_column(const struct histories *histories,
					     const struct thread_history *history,
					     struct time_scale scale, int column);
