/* Samples that are held back, to be written later with a time in place of their period. */
#pragma once

#include "base/hash.h"
#include "base/outbuf.h"
#include "format/record.h"

struct kept_sample {
	const struct event *event; /* NULL if none is held */
	struct outbuf bytes;	   /* with a period field, whether or not the event had one */
};

/* The event's attr as it is once its samples have a period. */
void attr_with_period(const struct event *event, struct outbuf *attr);

/* Holds the sample that `key` now stands for. One with no room for a period is dropped. */
void kept_samples_put(struct intmap *kept, uint64_t key, const struct record *sample);
/* The held sample with this time and period, until the next put; empty if there is none. */
struct bytes kept_samples_weigh(const struct intmap *kept, uint64_t key, uint64_t time,
				uint64_t period);
void kept_samples_free(struct intmap *kept);
