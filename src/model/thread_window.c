#include "model/thread_window.h"

bool window_admits(struct thread_window window, uint64_t time)
{
	return filter_admits_time(window.filter, time) &&
	       (!window.calls || interval_row_holds(window.calls, time));
}

bool window_clip(struct thread_window window, uint64_t start, uint64_t end, uint64_t *weight)
{
	if (end <= start || end >= OFF_CPU_TOTALS_TIME)
		return window_admits(window, MAX(start, end));

	uint64_t overlap = window_overlap(window, start, end);

	if (overlap < end - start)
		*weight = (uint64_t)((unsigned __int128)*weight * overlap / (end - start));
	return overlap;
}

bool window_next_part(struct thread_window window, uint64_t start, uint64_t end,
		      struct time_part *part)
{
	const interval_row *calls = window.calls;

	if (!calls || end <= start)
		return filter_next_part(window.filter, start, end, part) &&
		       (!calls || interval_row_holds(calls, start));
	if (part->next)
		start = part->end;
	for (size_t at = interval_row_find(calls, start);
	     at < calls->count && calls->items[at].start < end; at++) {
		uint64_t from = MAX(start, calls->items[at].start);
		uint64_t until = MIN(end, calls->items[at].end);

		part->next = 0;
		if (from < until && filter_next_part(window.filter, from, until, part))
			return true;
	}
	return false;
}

uint64_t window_overlap(struct thread_window window, uint64_t start, uint64_t end)
{
	uint64_t overlap = 0;

	if (!window.calls || end <= start)
		return filter_overlap(window.filter, start, end);
	for (struct time_part part = { 0 }; filter_next_part(window.filter, start, end, &part);)
		overlap += interval_row_overlap(window.calls, part.start, part.end);
	return overlap;
}
