/*
 * What every analysis yields: a weight, at a stack, in a thread, over a time. What else a span is
 * about is in its labels, which its weight declares. Views know labels by that declaration alone.
 */
#pragma once

#include "model/sample.h"

enum {
	MOST_LABELS = 12
};

enum label_type {
	LABEL_TEXT,
	LABEL_NUMBER,
	LABEL_THREAD,
	LABEL_ADDRESS,
};

/* A sort key, a column in SQL and on the page, and a label in pprof, the timeline and Python. */
struct label {
	const char *name; /* an identifier that is no other sort key, and no column of a moment */
	const char *heading;
	enum label_type type;
	const char *help;
	bool names_function; /* perhaps with "+OFFSET", so --symbols matches it */
};

#define NO_NUMBER INT64_MIN

/* Equal values have equal bits. A span that lacks the label has zero, or NO_NUMBER for a number. */
union label_value {
	uint64_t bits;
	const char *text; /* interned, unescaped */
	int64_t number;
	const struct thread *thread;
	uint64_t address;
};

static inline bool label_is_set(const struct label *label, union label_value value)
{
	return label->type == LABEL_NUMBER ? value.number != NO_NUMBER : value.bits != 0;
}

/* Of one that is set, and no text. A thread goes by its tid. */
static inline int64_t label_number(const struct label *label, union label_value value)
{
	return label->type == LABEL_THREAD ? value.thread->tid : value.number;
}

/* All that it points to but `sample` and `source` lives as long as the session. */
struct span {
	const struct event *event; /* the sample's for per-event weights; otherwise NULL */
	const struct thread *thread;
	const char *comm;
	const struct frame *frame;   /* the leaf; NULL if the sink needs only NEED_RECORD */
	const struct stack *stack;   /* NULL unless the sink needs NEED_STACK */
	const struct sample *sample; /* for per-event weights, during the call; otherwise NULL */
	const void *source;	     /* what it was made from, if its weight's header says so */
	uint64_t start, end;	     /* equal for an instant */
	uint64_t weight;	     /* spread evenly from start to end, and so cut by --time */
	uint64_t whole_length;	     /* of the wait that it is a part of; 0 if it is no part */
	int32_t cpu;
	uint16_t repeats; /* how many more spans it stands for, if the sink `takes_sums` */
	/* It was under way when observation began, or ended. */
	bool start_unobserved, end_unobserved;
	bool start_clipped, end_clipped; /* it is a part; see `wants_parts` in selection.h */
	bool is_chosen_call; /* by --during, which so leaves it whole on whatever threads it ran */
	union label_value labels[MOST_LABELS]; /* in the order of its weight's */
};
