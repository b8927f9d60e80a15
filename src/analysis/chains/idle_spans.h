/* Sets the waits for work aside from a weight's spans, and adds them up in the sink's `idle`. */
#pragma once

#include "analysis/chains/idle_waits.h"

struct idle_account {
	struct idle_waits *waits;
	struct span_sink *sink;
	bool *is_counted; /* by thread */
};

void idle_account_open(struct idle_account *self, const struct histories *histories,
		       struct span_sink *sink);
/* Tells the reporter of the time, unless the sink's view states it. */
void idle_account_close(struct idle_account *self);

/* Adds as much of this time as a total would have counted. */
static inline void idle_account_add(struct idle_account *self, const struct thread *thread,
				    uint64_t start, uint64_t end, int32_t cpu)
{
	const struct filter *filter = self->sink->selection.filter;
	uint64_t time = end - start;

	if (filter)
		time = filter_admits_cpu(filter, cpu) ? filter_overlap(filter, start, end) : 0;
	self->sink->idle.time += time;
	if (time && !self->is_counted[thread->index]) {
		self->is_counted[thread->index] = true;
		self->sink->idle.threads++;
	}
}

/* For a view of one weight: fails if --hide-idle is given and could change nothing. */
struct error *idle_check_weight(const struct weight *weight, const struct session *session);

/*
 * For a weight with `may_be_idle`. A sink that states idle time, and does not ignore the label
 * after the weight's last, gets its idle spans marked there unless --hide-idle sets them aside.
 */
static inline bool labels_say_idle(const struct weight *weight, const union label_value *labels)
{
	return labels[weight->label_count].bits;
}

/*
 * Calls the weight's `open`. What is idle shows only at the end of the pass, so where that matters
 * the spans that may be are held until then, and the others go straight on.
 */
struct consumer *idle_sieve_open(const struct weight *weight, struct session *session,
				 const char *argument, struct span_sink *sink);
