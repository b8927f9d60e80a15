/*
 * The time that counts for one thread: what --time admits, and lies inside the chosen calls on that
 * thread. Each function is as its namesake in model/filter.h, which knows only --time.
 */
#pragma once

#include "model/filter.h"

struct thread_window {
	const struct filter *filter;
	const interval_row *calls; /* NULL if none are chosen */
};

static inline struct thread_window window_of(const struct filter *filter,
					     const struct thread *thread)
{
	const struct chosen_calls *calls = filter ? filter_calls(filter) : NULL;

	return (struct thread_window){
		filter, calls ? thread_intervals_of(&calls->times, thread ? thread->tid : -1) : NULL
	};
}

bool window_admits(struct thread_window window, uint64_t time);
bool window_clip(struct thread_window window, uint64_t start, uint64_t end, uint64_t *weight);
bool window_next_part(struct thread_window window, uint64_t start, uint64_t end,
		      struct time_part *part);
uint64_t window_overlap(struct thread_window window, uint64_t start, uint64_t end);
