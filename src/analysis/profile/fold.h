/*
 * The tables that one weight's spans are summed in. For profile.c alone. Where the weight allows,
 * each worker has small tables of its own, which it hands over to the whole; entries remember their
 * first span, so that their order is the same for any number of jobs.
 */
#pragma once

#include <pthread.h>

#include "analysis/profile/profile.h"

/* The tables of a whole fold, or of one worker's part of it. */
struct fold_tables {
	struct span_sink sink;
	struct fold *fold;
	struct profile_texts *texts;
	union label_value *values; /* of the span at hand */
	uint64_t position;	   /* likewise */
	struct tally *tallies;
	struct entry_index *indexes;  /* by tally */
	VEC(const struct map *) maps; /* scratch */
	uint64_t map_starts[256];     /* guesses, by a hash of process and binary */
	size_t entry_count;
	bool overflowed;
	struct arena arena;
};

/* One weight's share of the profile. */
struct fold {
	struct fold_tables whole;
	struct fold_tables **by_worker; /* each NULL until it is used */
	pthread_mutex_t lock;		/* guards `whole` while workers run */
	bool is_finished;

	struct session *session;
	const string_list *text_names;
	const struct weight *weight;
	struct consumer *consumer;
	struct span_observer *observer;
	struct fold_history *history;	 /* or NULL; the observer is then its */
	struct fact_reader *fact_reader; /* or NULL */
	struct refiner *refiner;	 /* or NULL */
	struct span_observer latency_observer;
	unsigned dimensions, facts, labels;
	enum span_keeping longest_spans;
	uint32_t text_count, first_label, value_count;
	uint32_t arguments_at; /* among the texts; or their count */
	const uint32_t *tally_of_event;
	size_t tally_count;
};

/* Once its other members are set. Makes `whole`, with its sink and blank tallies. */
void fold_start(struct fold *fold, enum need need);
/* After the pass: leaves all in `whole`, in order of first appearance. */
void fold_gather(struct fold *fold);
void fold_free(struct fold *fold);
/* For an entry's `first_maps`. The maps themselves are not copied. */
const struct map *const *fold_copy_maps(struct arena *arena, const struct map *const *maps);
