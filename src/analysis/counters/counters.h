/*
 * Counter data, as `stat record` stores it: a round of rows for each time the counters were read.
 * A recording without intervals has one round.
 */
#pragma once

#include "format/counter_records.h"
#include "model/consumer.h"

/* Where counts were taken. A field is -1 where the place spans several, or it is not known. */
struct counter_place {
	int32_t node, socket, die, core, cpu, tid;
	const char *comm;		     /* of the thread, unescaped; may be empty */
	int32_t cluster, cache_level, cache; /* A cache goes by the first CPU that shares it. */
};

struct counter_row {
	const struct event *event; /* a value times its `scale` is in its `unit` */
	const struct counter_place *place;
	struct count total; /* since counting began, as read */
	struct count delta; /* since the round before, as read */
	uint64_t scaled;    /* delta.value, made up for multiplexing: what `stat` shows */
	uint32_t cpu_count; /* how many CPUs it sums */
	bool is_supported;  /* if not, the machine lacked the event, and the counts are 0 */
};

/* In the event's unit. */
static inline double counter_row_value(const struct counter_row *row)
{
	return (double)row->scaled * row->event->scale;
}

/* Event by event, and within an event by thread and then by CPU or by what holds the CPU. */
struct counter_table {
	const struct counter_row *rows;
	size_t count;
	const struct counter_place *places; /* an event that some CPUs lack has no row for those */
	size_t place_count;
};

/* Every round has the same rows in the same order. Places and `config` live as the consumer does.
 */
struct counter_round {
	const struct counter_config *config; /* as recorded */
	struct counter_round_end end;	     /* its time is since counting began */
	uint64_t duration;		     /* since the round before */
	size_t number;			     /* from 0 */
	struct counter_table cells;	     /* each event on each CPU for each thread */
	struct counter_table sums;	     /* the cells, summed by... */
	enum aggregation aggregation;	     /* ...this, which is never AGGREGATE_AS_RECORDED */
};

struct counters_options {
	enum aggregation aggregation;
	void *self;
	/* In order, on the thread that runs the pipeline. */
	struct error *(*take_round)(void *self, const struct counter_round *round);
	/* Or NULL. After each batch and at the end: the time to write out what is ready. */
	struct error *(*flush)(void *self);
};

/* What the value would have been had the counter run all the time; with `scales` false, itself. */
uint64_t count_scaled(const struct count *count, bool scales);

/* Whether a recording holds counter data rather than samples. */
bool has_counter_data(const struct header *header);

/* By CPU and by thread. */
bool filter_admits_place(const struct filter *filter, const struct counter_place *place);

/* It ignores samples and the session's filter. */
struct consumer *counters_new(const struct session *session,
			      const struct counters_options *options);
