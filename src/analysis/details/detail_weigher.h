/*
 * What the weights of a sample's rarer fields share. Each turns one sample at a time into spans, on
 * any worker if the sink allows. A worker has its own scratch and its own caches, so none locks.
 */
#pragma once

#include "analysis/profile/places.h"
#include "symbols/data_symbols.h"

/* Interned texts of one frame; each NULL until it is wanted. */
struct frame_labels {
	const char *function, *offset, *line;
};

struct detail_worker {
	struct session *session;
	struct span_sink *sink;
	struct resolver *resolver;
	unsigned ignored_labels;
	struct code_places *places;
	struct data_symbols variables;
	VEC(struct frame_labels) labels;  /* by frame index */
	struct intmap texts;		  /* for the weight's own use; its values are interned */
	VEC(const struct frame *) frames; /* scratch */
	VEC(struct branch) branches;	  /* scratch */
	struct outbuf text;		  /* scratch */
};

struct detail_weighing {
	bool (*takes)(const struct event *event);
	bool uses_own_code; /* its spans have the sample's frame or stack */
	/* `span` is the sample's, with its period and no labels. */
	void (*weigh)(struct detail_worker *worker, struct span *span,
		      const struct sample_details *details);
};

bool details_are_recorded(const struct header *header, bool (*takes)(const struct event *event));
struct consumer *detail_weigher_open(struct session *session,
				     const struct detail_weighing *weighing,
				     struct span_sink *sink);

static inline bool worker_wants(const struct detail_worker *worker, unsigned label)
{
	return !(worker->ignored_labels >> label & 1);
}

/* Interns `text`, and empties it. */
const char *worker_take_text(struct detail_worker *worker);
/* "[.] main", "[.] main+0x1c" and "main.c:7", as the keys sym, symoff and srcline have them. */
const char *function_label(struct detail_worker *worker, const struct frame *frame);
const char *offset_label(struct detail_worker *worker, const struct frame *frame);
const char *line_label(struct detail_worker *worker, const struct frame *frame);
