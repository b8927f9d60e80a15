/* The summary of `sched timehist`: each thread's turns added up, and each CPU's idle time. */
#pragma once

#include "analysis/schedule/turns.h"
#include "base/sink.h"

/* All zeros is an empty one. */
struct run_summary {
	bool of_waits; /* in place of the lengths of runs */
	VEC(struct thread_runs) threads;
	VEC(struct idle_runs) cpus;
	uint64_t first_time, last_time;
};

/* `ran` is as much of the turn as counts, and `end` is where that ends. */
void run_summary_add(struct run_summary *summary, const struct turn *turn, uint64_t ran,
		     uint64_t end);
void run_summary_add_move(struct run_summary *summary, const struct thread *thread);
/* Nothing may be added after it. */
struct error *run_summary_print(struct run_summary *summary, const struct header *header,
				const struct sink *output);
void run_summary_free(struct run_summary *summary);
