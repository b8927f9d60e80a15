/*
 * Gives a thread's time on a CPU to its samples. Each stands for the running time since the one
 * before it, and the last also for what follows. Samples of only the user's code, or only the
 * kernel's, stand for no more than their periods: the rest goes to a frame that says so.
 */
#pragma once

#include "analysis/schedule/schedule.h"

/* Some of a running stretch, and what ran in it. */
typedef void running_callback(void *self, const struct stretch *part, struct resolver *resolver);

struct running_time {
	running_callback *add;
	void *self;
	const struct event *event;
	bool wants_stacks;
	bool skips_a_level;
	double ns_per_count; /* of a sample's period */
	const struct stack *not_sampled, *skipped_level;
	VEC(struct runner) runners; /* by thread */
};

void running_time_init(struct running_time *running, struct session *session, bool wants_stacks,
		       running_callback *add, void *self);
void running_time_free(struct running_time *running);
void running_time_add_sample(struct running_time *running, const struct sample *sample);
void running_time_add_stretch(struct running_time *running, const struct stretch *stretch,
			      struct resolver *resolver);
void running_time_finish(struct running_time *running, struct resolver *resolver);
/* Whether the split between the levels rests on an estimate of the clock rate. */
bool running_time_is_estimated(const struct running_time *running);
