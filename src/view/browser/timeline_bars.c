#include "view/browser/timeline_bars.h"

#include "base/bisect.h"

static const char state_marks[STATE_COUNT] = {
	[STATE_RUNNING] = '=',		 [STATE_ASLEEP] = '.',	  [STATE_ON_IO] = 'i',
	[STATE_RUNNABLE] = '+',		 [STATE_PREEMPTED] = '+', [STATE_ASLEEP_OR_RUNNABLE] = '.',
	[STATE_ON_IO_OR_RUNNABLE] = 'i', [STATE_WAITING] = '.',	  [STATE_UNKNOWN] = '?',
};

static uint64_t time_in_column(struct time_scale scale, int column, uint64_t start, uint64_t end)
{
	return MIN(end, column_start(scale, column + 1)) - MAX(start, column_start(scale, column));
}

void path_by_column(const struct path_pieces *path, struct time_scale scale,
		    const struct thread **threads)
{
	const struct path_piece *pieces = path->pieces.items;
	VEC(struct {
		int column;
		uint64_t time;
	}) by_thread = { 0 };

	for (int column = 0; column < scale.columns; column++) {
		size_t at = bisect(i, 0, path->pieces.count,
				   pieces[i].end <= column_start(scale, column));
		uint64_t most = 0;

		threads[column] = NULL;
		for (;
		     at < path->pieces.count && pieces[at].start < column_start(scale, column + 1);
		     at++) {
			vec_extend(&by_thread, (size_t)pieces[at].thread->index + 1);

			typeof(by_thread.items) sum = &by_thread.items[pieces[at].thread->index];

			if (sum->column != column)
				sum->time = 0;
			sum->column = column;
			sum->time +=
				time_in_column(scale, column, pieces[at].start, pieces[at].end);
			if (sum->time > most) {
				most = sum->time;
				threads[column] = pieces[at].thread;
			}
		}
	}
	vec_free(&by_thread);
}

/* `stretch` is declared here and points at each that reaches into the column. */
#define column_each(stretch, history, scale, column)                                               \
	for (const struct kept_stretch *stretch =                                                  \
		     (history)->stretches.items +                                                  \
		     history_find(history, column_start(scale, column), 0);                        \
	     stretch->start < column_start(scale, (column) + 1); stretch++)

void bar_of_history(const struct histories *histories, const struct thread_history *history,
		    struct time_scale scale, char *bar)
{
	for (int column = 0; column < scale.columns; column++) {
		uint64_t by_mark[128] = { 0 };
		unsigned char most = ' ';

		column_each(stretch, history, scale, column)
		{
			const struct activity *activity = activity_of(histories, stretch);
			unsigned char mark = (unsigned char)state_marks[activity->state];

			if (activity->kind != ACTIVITY_OBSERVED)
				continue;
			by_mark[mark] +=
				time_in_column(scale, column, stretch->start, stretch[1].start);
			if (by_mark[mark] > by_mark[most])
				most = mark;
		}
		bar[column] = (char)most;
	}
}

void bar_of_life(const struct thread *thread, struct time_scale scale, char *bar)
{
	uint64_t start = thread->fork_time == NO_TIME ? 0 : thread->fork_time;

	for (int column = 0; column < scale.columns; column++)
		bar[column] = start < column_start(scale, column + 1) &&
					      thread->exit_time >= column_start(scale, column)
				      ? '-'
				      : ' ';
}

char bar_on_path(char state)
{
	static const char states[] = "=+i", on_path[] = "#*I~";

	return on_path[strchrnul(states, state) - states];
}

const struct kept_stretch *stretch_in_column(const struct histories *histories,
					     const struct thread_history *history,
					     struct time_scale scale, int column)
{
	const struct kept_stretch *found = NULL;
	uint64_t most = 0;

	column_each(stretch, history, scale, column)
	{
		uint64_t time =
			activity_of(histories, stretch)->kind == ACTIVITY_OBSERVED
				? time_in_column(scale, column, stretch->start, stretch[1].start)
				: 0;

		if (!found || time > most) {
			found = stretch;
			most = time;
		}
	}
	return found;
}
