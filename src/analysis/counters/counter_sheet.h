/* What `stat` shows of each event in each place: one round, the mean of several, or the total. */
#pragma once

#include "analysis/counters/counter_metrics.h"
#include "analysis/counters/counters.h"

/* Of the values given so far. All zeros is none. */
struct mean {
	double value, squared_deviations;
	uint64_t count;
};

/* The standard error of the mean; 0 with fewer than two values. */
double mean_error(const struct mean *mean);

struct sheet_entry {
	uint32_t cpu_count; /* 0 if the event has no entry of its own in this place */
	bool is_supported;
	struct mean count; /* made up for multiplexing, but not multiplied by the event's scale */
	uint64_t enabled, running; /* summed over the rounds */
	uint64_t idle_rounds;	   /* that are not yet in the mean */

	/* Of the round that is being added. */
	uint64_t pending;
	uint32_t pending_cpus;
	bool is_pending, was_enabled;
};

/*
 * An event that several PMUs count under one name, as memory controllers do, has one entry. Where
 * CPUs are shown apart, one that is summed by core has its entry at the core's first CPU.
 */
struct counter_sheet {
	const struct header *header;
	const struct counter_place *places; /* the rounds', so they go with the analysis */
	size_t place_count;
	struct mean elapsed; /* in nanoseconds */

	struct sheet_entry *entries; /* by place, then by event */
	double *counts, *enabled;    /* likewise, for metrics */
	uint32_t *shown_as;	     /* for each event, the index of that whose entry it adds to */
	uint32_t *first_of_core;     /* for each place; NULL unless some event is summed so */
	const struct counter_config *config;
	struct metric_plan *metrics;
};

/* For rounds like this one. */
void sheet_init(struct counter_sheet *sheet, const struct header *header,
		const struct counter_round *round);
/* Safe on all zeros. */
void sheet_free(struct counter_sheet *sheet);
void sheet_clear(struct counter_sheet *sheet);
/* Takes a round, as having lasted `elapsed` nanoseconds, into the means. */
void sheet_add_round(struct counter_sheet *sheet, const struct counter_round *round,
		     uint64_t elapsed);
/* Makes it the total of all rounds up to this one. */
void sheet_set_totals(struct counter_sheet *sheet, const struct counter_round *round);

static inline const struct sheet_entry *sheet_entry(const struct counter_sheet *sheet, size_t place,
						    const struct event *event)
{
	return &sheet->entries[place * sheet->header->events.count + event->index];
}

static inline bool sheet_sums_per_core(const struct counter_sheet *sheet, const struct event *event)
{
	return sheet->first_of_core && event_sums_per_core(sheet->config, event);
}

static inline bool entry_is_counted(const struct sheet_entry *entry)
{
	return entry->count.count;
}

/* See metrics_of_shares(). */
size_t sheet_metrics(const struct counter_sheet *sheet, size_t place, const struct event *event,
		     struct metric metrics[MOST_METRICS]);
