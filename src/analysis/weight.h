/*
 * A weight turns samples into spans, by itself or from an analysis that it shares with others, and
 * sends them through the selection to a sink. One file that registers a weight is all it takes to
 * have it in every view.
 */
#pragma once

#include "analysis/idle_time.h"
#include "analysis/selection.h"
#include "base/registry.h"
#include "model/consumer.h"

/* Takes the selected spans one at a time, in the same order for any number of jobs. */
struct span_sink {
	enum need need; /* of each span: NEED_RECORD, NEED_FRAME or NEED_STACK */
	/* `resolver` is the calling thread's. */
	void (*add)(struct span_sink *self, const struct span *span, struct resolver *resolver);
	/*
	 * NULL if it needs its spans in order. Otherwise an analysis may give a batch's spans to
	 * the sink that this returns, on the batch's worker, while other workers do the same.
	 */
	struct span_sink *(*for_batch)(struct span_sink *self, const struct batch *batch);
	unsigned ignored_labels; /* a set of the weight's, which need not be worked out */
	bool takes_sums; /* it looks at no span's sample, and at its time only to know the first */
	/* Takes those that count towards a total but are not to be shown; or NULL. */
	void (*set_aside)(struct span_sink *self, const struct span *span,
			  struct resolver *resolver);
	struct span_selection selection;
	/* Its view shows `idle`. It is then not reported, and wait-chain hides it unasked. */
	bool states_idle_time;
	struct idle_time idle; /* set as the pass finishes */
	/*
	 * Set by a weight that finds only at the end that the recording cannot give it, so that the
	 * others of the pass go on. The sink's owner frees it.
	 */
	struct error *lack;
};

/* How a weight hands over each span. */
static inline void span_send(struct span_sink *sink, const struct span *span,
			     struct resolver *resolver)
{
	if (unlikely(sink->selection.filter))
		selection_pass(sink, span, resolver);
	else
		sink->add(sink, span, resolver);
}

enum weight_unit {
	UNIT_COUNT,
	UNIT_NANOSECONDS,
	UNIT_BYTES
};

struct weight {
	const char *name; /* ends in ':' if an argument follows, as in "field:" */
	const char *help;
	enum weight_unit unit;
	const struct label *labels;
	unsigned label_count;	  /* up to MOST_LABELS */
	const char *default_keys; /* for --sort; NULL for the command and every label */
	/* SQL, the timeline and the page have its spans in another form, so they derive none. */
	bool has_own_views;
	/* It keeps every thread's history, and may yield many spans: exports have it on request. */
	bool looks_back;
	bool is_per_event; /* its spans carry an event, and those of two events do not add up */
	bool makes_stacks; /* they are worth a call graph though the recording has no stacks */
	/* NULL if the recording can give this weight; else an error with the command to record it.
	 */
	struct error *(*check)(const struct header *header, const char *argument);
	/* For --hide-idle: false if a span surely holds no wait for work. NULL if none can. */
	bool (*may_be_idle)(const struct span *span);
	bool hides_idle_itself; /* instead */
	/* For weight_open(). */
	struct consumer *(*open)(struct session *session, const char *argument,
				 struct span_sink *sink);
};

#define WEIGHT_LABELS(array) .labels = (array), .label_count = ARRAY_SIZE(array)
/* A set of a weight's labels has a bit for each, by its place. */
#define ALL_LABELS (~0U)

/* An analysis adds its weights with REGISTER(dwell_weights, ...). */
DECLARE_REGISTRY(dwell_weights, struct weight);

/* Parses --weight, and checks it against the recording. `argument` points into `text`. */
struct error *weight_find(const char *text, const struct header *header,
			  const struct weight **weight, const char **argument);

/* For one that takes no argument. */
bool weight_is_recorded(const struct weight *weight, const struct header *header);
/* Once its check has passed. The caller runs the consumer, and frees it before the session. */
struct consumer *weight_open(const struct weight *weight, struct session *session,
			     const char *argument, struct span_sink *sink);

/* In order of name. The caller frees the list. */
typedef VEC(const struct weight *) weight_list;
weight_list weights_known(void);
/* Those that take no argument and that the recording can give. */
weight_list weights_offered(const struct header *header);
/* Those that get a table in SQL and on the page, and a track on the timeline. */
weight_list weights_with_derived_views(void);
bool weight_has_derived_views(const struct weight *weight);
/* `asked_for` is the export's --weight, or NULL. */
bool weight_is_exported(const struct weight *weight, const char *asked_for);
bool weight_takes_argument(const struct weight *weight);
