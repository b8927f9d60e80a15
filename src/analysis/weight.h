/* The values of --weight. Each names an analysis that turns samples into spans. */
#pragma once

#include "analysis/span.h"
#include "base/registry.h"
#include "model/consumer.h"

/* Takes spans one at a time, unfiltered, in the same order for any number of jobs. */
struct span_sink {
	enum need need; /* of each span: NEED_RECORD, NEED_FRAME or NEED_STACK */
	/* `resolver` is the calling thread's. */
	void (*add)(struct span_sink *self, const struct span *span, struct resolver *resolver);
	/*
	 * NULL if it needs its spans in order. Otherwise an analysis may give a batch's spans to
	 * the sink that this returns, on the batch's worker, while other workers do the same.
	 */
	struct span_sink *(*for_batch)(struct span_sink *self, const struct batch *batch);
};

enum weight_unit {
	UNIT_COUNT,
	UNIT_NANOSECONDS,
	UNIT_BYTES
};

struct weight {
	const char *name; /* ends in ':' if an argument follows, as in "field:" */
	const char *help;
	enum weight_unit unit;
	unsigned labels;   /* 1 << LABEL_*, for each that its spans may have */
	bool is_per_event; /* its spans carry an event, and those of two events do not add up */
	/* NULL if the recording can give this weight; else an error with the command to record it.
	 */
	struct error *(*check)(const struct header *header, const char *argument);
	/* Called once check() has passed. The caller runs the consumer and frees it. */
	struct consumer *(*open)(struct session *session, const char *argument,
				 struct span_sink *sink);
};

/* An analysis adds its weights with REGISTER(dwell_weights, ...). */
DECLARE_REGISTRY(dwell_weights, struct weight);

/* Parses --weight, and checks it against the recording. `argument` points into `text`. */
struct error *weight_find(const char *text, const struct header *header,
			  const struct weight **weight, const char **argument);

/* In order of name. The caller frees the list. */
typedef VEC(const struct weight *) weight_list;
weight_list weights_known(void);
/* Those that take no argument and that the recording can give. */
weight_list weights_offered(const struct header *header);
bool weight_takes_argument(const struct weight *weight);
