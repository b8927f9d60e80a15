/*
 * Facts of a sample that a profile can keep as dimensions, whatever its per-event weight. Most are
 * read from the sample alone, on any thread. The parallelism and the cgroup follow from earlier
 * records, so with either the weight is fed in time order, one sample at a time.
 */
#pragma once

#include "analysis/weight.h"

enum sample_fact {
	FACT_TIME,	  /* the start of its slice */
	FACT_PARALLELISM, /* how many recorded threads were on a CPU */
	FACT_CGROUP,
	FACT_SOCKET,
	FACT_ADDRESS,
	FACT_CPU_MODE, /* PERF_RECORD_MISC_KERNEL and the like; no sort key */
	FACT_COUNT,
};

/* A set of facts has a bit for each. */
#define FACT_BIT(fact) (1U << (fact))

extern const struct label fact_labels[FACT_COUNT];

struct fact_options {
	unsigned kept;
	uint64_t time_quantum; /* 0 for 100 ms */
};

/* Fails if the recording or the weight cannot give one of the set. */
struct error *facts_check(unsigned facts, const struct header *header, const struct weight *weight);
bool facts_need_order(unsigned facts);

struct fact_reader *fact_reader_new(struct session *session, struct fact_options options);
/* Takes NULL. */
void fact_reader_free(struct fact_reader *reader);
/* For facts_need_order(): the consumer to run in place of `weigher`. The reader owns both. */
struct consumer *fact_reader_feed(struct fact_reader *reader, struct consumer *weigher);
/* Or hand it the records yourself, in time order. */
void fact_reader_follow(struct fact_reader *reader, const struct sample *sample);
/* Of the sample that is being weighed. */
union label_value fact_read(const struct fact_reader *reader, enum sample_fact fact,
			    const struct sample *sample);
