/* What a command implements to be fed by the pipeline. Several can share one pass. */
#pragma once

#include "base/outbuf.h"
#include "model/filter.h"
#include "model/session.h"

enum need {
	NEED_NOTHING,
	NEED_RECORD, /* with its thread, name and maps */
	NEED_FRAME,  /* also `frame`, looked up on a worker */
	NEED_STACK,  /* also `stack` */
};

/* The order that a consumer needs. A pass has the strictest that any of its consumers does. */
enum order {
	ORDER_TOTAL,
	/*
	 * Each thread's samples come in order, and in order with every other kind of record.
	 * consume() may then run on several workers at once, each with a batch that
	 * `is_concurrent`.
	 */
	ORDER_BY_THREAD,
	ORDER_NONE, /* it does everything in work() */
};

/* Samples in the pass's order. It holds what any consumer of the pass asked for. */
struct batch {
	struct sample *samples;
	size_t count;
	uint64_t number; /* from 0, in the order of reading */
	/* Only under ORDER_BY_THREAD, and not always: all its samples are of this thread. */
	const struct thread *thread;
	bool is_concurrent; /* it has a thread, and is not the first batch to have that one */
	unsigned slot;	    /* the same in work() and consume(), and no other batch's */
	unsigned worker;    /* the calling thread's */
	struct resolver *resolver; /* the calling thread's */
	bool is_idle;		   /* a pipe has run dry for now, so show what is ready */
};

/* `each` is declared here and points at each sample in turn. */
#define batch_each(each, batch)                                                                    \
	for (const struct sample *each = (batch)->samples;                                         \
	     each < (batch)->samples + (batch)->count; each++)

/* Only `needs` is required. A consumer usually is the first member of a larger struct. */
struct consumer {
	/* Asked once for each event, before the first batch. */
	enum need (*needs)(struct consumer *self, const struct event *event);
	/* Asked once for each record type other than SAMPLE. */
	bool (*wants_record)(struct consumer *self, uint32_t type);
	/* On any thread, several batches at once. `out` starts empty, and goes on to consume(). */
	struct error *(*work)(struct consumer *self, const struct batch *batch, struct outbuf *out);
	/* Under ORDER_TOTAL one batch at a time, in order, though not always on the same thread. */
	struct error *(*consume)(struct consumer *self, const struct batch *batch,
				 struct outbuf *out);
	/* After the last batch, on the caller's thread, unless something failed. */
	struct error *(*finish)(struct consumer *self);
	void (*free)(struct consumer *self);

	/* Others that it draws on, up to a NULL; or NULL. They join its pass, and finish first. */
	struct consumer *const *sources;
	enum order order;
	bool stays_on_caller;	   /* consume() must run on the thread that runs the pipeline */
	bool wants_kernel_symbols; /* it will name kernel addresses, so load them ahead */
	bool walks_stacks;	   /* with resolver_walk(), so load what they need ahead */
	bool wants_whole_groups;   /* leader samples as recorded; such a consumer runs alone */
	/* With ORDER_NONE: it writes no `out`, and of a sample it looks only at the event, thread,
	 * CPU, frame, `period` and `repeats`. */
	bool takes_sums;
	bool ignores_machine; /* it looks at no name or map of a sample */

	/* Under ORDER_TOTAL, set by consume() to end the pass there. Nothing is finished, and no
	 * gaps are told. */
	bool has_enough;
	/* An analysis that several have opened runs once, and the last of them frees it. */
	unsigned other_holders;
};

/* What a consumer needs of a sample to ask filter_admits(). */
static inline enum need filter_need(const struct filter *filter)
{
	if (filter_needs_stacks(filter))
		return NEED_STACK;
	return filter_needs_frames(filter) ? NEED_FRAME : NEED_RECORD;
}

/* For `needs`, where the answer is the same for every event. */
static inline enum need needs_no_samples(struct consumer *self, const struct event *event)
{
	return NEED_NOTHING;
}

static inline enum need needs_every_sample(struct consumer *self, const struct event *event)
{
	return NEED_RECORD;
}

static inline void consumer_free(struct consumer *consumer)
{
	if (consumer && consumer->other_holders)
		consumer->other_holders--;
	else if (consumer && consumer->free)
		consumer->free(consumer);
}

/* For scoped(). */
static inline void close_consumer(struct consumer **consumer)
{
	consumer_free(*consumer);
}
