/*
 * A profile is a fold over spans: those that agree in every dimension that was asked for become
 * one entry. Where the analysis allows, each worker folds into
 * small tables of its own, which are merged; the result is the same for any number of jobs.
 */
#pragma once

#include "analysis/profile/entry_spans.h"
#include "analysis/profile/facts.h"

#define DEFAULT_WEIGHT "period"

enum dimension {
	KEEP_COMM = 1 << 0,
	KEEP_THREAD = 1 << 1,
	KEEP_CPU = 1 << 2,
	KEEP_FRAME = 1 << 3,
	KEEP_STACK = 1 << 4,
	KEEP_EVENT = 1 << 5, /* as recorded, which tells a tally's kinds of core apart */
	KEEP_IDLE = 1 << 6,  /* whether it was a wait for work; see labels_say_idle() */
};

struct profile_entry;

/* For what the fold forgets, such as when each span was. Usually the first member of a struct. */
struct span_observer {
	/* `weight` went to that tally's total, and to `entry` unless that is NULL for a filter. */
	void (*add)(struct span_observer *self, size_t tally, const struct profile_entry *entry,
		    const struct span *span, uint64_t weight);
};

/* A span counts for less with each step that lies between it and the end; see fading.h. */
struct fading {
	uint64_t end, step;	      /* with no step, nothing fades */
	struct fold_history *history; /* or NULL; see history.h */
};

/* Each is as the option of `report` takes it, or zero; see refinement.h. */
struct refinement {
	const char *parent, *ignored_callees; /* regular expressions */
	const char *symbol_part;
	const char *parallelism, *sockets; /* lists of numbers */
	bool needs_parents, excludes_others, hides_nameless, folds_interpreter;
};

static inline bool refinement_chooses_code(const struct refinement *asked)
{
	return asked->symbol_part || asked->hides_nameless;
}

static inline bool refinement_is_asked_for(const struct refinement *asked)
{
	return asked->parent || asked->ignored_callees || asked->parallelism || asked->sockets ||
	       asked->excludes_others || asked->folds_interpreter || refinement_chooses_code(asked);
}

struct profile_options {
	unsigned dimensions; /* KEEP_* */
	unsigned labels;     /* a set of the weight's */
	unsigned shown_code; /* SHOWS_* */
	string_list texts;   /* what to keep of tracepoint payloads; see profile_texts.h */
	struct fact_options facts;
	struct refinement refinement;
	/* Spans are kept whatever their leaf: the reader applies tally_admits() itself. */
	bool ignores_frame_filter;
	bool states_idle_time;		 /* as a sink's; see analysis/weight.h */
	struct span_observer *observer;	 /* or NULL */
	struct fading fading;		 /* which leaves no room for an observer */
	enum span_keeping longest_spans; /* of each entry */
	const char *chosen_event;	 /* or NULL; see events_join_cores() */
};

struct amount {
	uint64_t weight, count;
};

static inline void amount_add(struct amount *sum, struct amount more)
{
	sum->weight += more.weight;
	sum->count += more.count;
}

static inline struct amount amount_less(struct amount whole, struct amount part)
{
	return (struct amount){ whole.weight - part.weight, whole.count - part.count };
}

/* What was not asked for is zero. */
struct profile_entry {
	struct amount amount;
	const struct event *event;
	const char *comm;
	const struct thread *thread;
	const struct frame *frame;
	const struct stack *stack; /* if it was cut, its outermost frame is CUT_STACK_NAME */
	int32_t cpu;
	uint32_t index : 31;		/* among its tally's entries */
	bool lacks_stack : 1;		/* its first sample had none, so `stack` is just the leaf */
	const union label_value *texts; /* as in the options; interned, escaped; or NULL */
	const union label_value *labels; /* by their place in the weight, up to the last one kept */
	struct entry_spans *longest;	 /* or NULL */

	/* Of its first span, by the time of its end and then by its place in the pass: */
	const struct thread *first_thread;
	/* Those that its call chain runs through, up to a NULL; or NULL if all frames have names.
	 */
	const struct map *const *first_maps;
};

/* Entries that add up: those of one weight and, if that is per event, of one event. */
struct tally {
	const struct weight *weight;
	const char *weight_name;	     /* with its argument */
	const struct event *event;	     /* or NULL */
	VEC(struct profile_entry *) entries; /* in order of first appearance */
	/* As in perf, --time and --cpu narrow the total, and the other filters only the entries. */
	struct amount total;
	struct amount unobserved; /* the part of the total whose start or end was not seen */
	struct idle_time idle;	  /* what was set aside; it is no part of the total */
	struct code_filter code_filter;
	const char *chosen_calls; /* a line on those that narrow the total, unescaped; or NULL */
	struct refiner *refiner;  /* or NULL */
	unsigned facts; /* the set that its entries keep, after their `text_count` texts */
	uint32_t text_count;
	double latency; /* with FACT_PARALLELISM: the total, each span divided by that */
};

/* Of one that is kept. */
static inline union label_value tally_fact(const struct tally *tally,
					   const struct profile_entry *entry, enum sample_fact fact)
{
	return entry->texts[tally->text_count +
			    (unsigned)__builtin_popcount(tally->facts & (FACT_BIT(fact) - 1))];
}

/* For a profile that ignores the frame filter: by the entry's leaf or, if not NULL, by `caller`. */
bool tally_admits(const struct tally *tally, const struct profile_entry *entry,
		  const struct frame *caller);

/* A per-event weight has a tally for each of events_join_cores(), and any other weight has one. */
struct tallies {
	const struct tally *items;
	size_t count;
};

struct profile;

/* Copies the options, but not their strings. */
struct profile *profile_new(struct session *session, const struct profile_options *options);
/* Before the session is closed. Takes NULL. */
void profile_free(struct profile *profile);

/*
 * Adds a weight, as --weight names it. The consumer may share the pass with others. The profile
 * owns both.
 */
struct error *profile_add_weight(struct profile *profile, const char *name, struct tallies *tallies,
				 struct consumer **consumer);
/* After the run: completes the tallies. Fails if a weight proves lacking, or overflows. */
struct error *profile_check(struct profile *profile);

/* For scoped(). */
static inline void free_profile(struct profile **profile)
{
	profile_free(*profile);
}
