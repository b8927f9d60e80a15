/* The records of `stat record`, in and out: THREAD_MAP, CPU_MAP, STAT_CONFIG, STAT, STAT_ROUND. */
#pragma once

#include "base/error.h"
#include "format/header.h"

/* The type of the events that newer perfs measure themselves. They have no ids. */
#define TOOL_EVENT_TYPE UINT32_C(0xfffffffe)
#define TOOL_EVENT_DURATION 1

/* Which counts are summed into one. */
enum aggregation {
	AGGREGATE_AS_RECORDED,
	AGGREGATE_ALL,
	AGGREGATE_BY_NODE,
	AGGREGATE_BY_SOCKET,
	AGGREGATE_BY_DIE,
	AGGREGATE_BY_CORE,
	AGGREGATE_BY_CPU,
	AGGREGATE_BY_THREAD,
	/* Recordings hold these numbers, so a new one goes last. */
	AGGREGATE_BY_CLUSTER,
	AGGREGATE_BY_L1,
	AGGREGATE_BY_L2,
	AGGREGATE_BY_L3,
	AGGREGATE_BY_L4,
	AGGREGATE_BY_LAST_CACHE,
};

static inline bool aggregation_is_by_cache(enum aggregation aggregation)
{
	return aggregation >= AGGREGATE_BY_L1;
}

/* Of one that is by cache; 0 for each CPU's last. */
static inline unsigned aggregation_cache_level(enum aggregation aggregation)
{
	return aggregation == AGGREGATE_BY_LAST_CACHE ? 0 : aggregation - AGGREGATE_BY_L1 + 1;
}

/* As the kernel reads it out. The counter ran for `running` of the `enabled` nanoseconds. */
struct count {
	uint64_t value, enabled, running;
};

enum {
	COUNTED_COMM_SIZE = 16
};

struct counted_thread {
	int32_t tid;			  /* -1 for all that ran on a CPU */
	char comm[COUNTED_COMM_SIZE + 1]; /* may be empty */
};

typedef VEC(struct counted_thread) counted_threads;
typedef VEC(int32_t) counted_cpus; /* -1 for wherever a thread ran */

struct counter_config {
	enum aggregation aggregation; /* AGGREGATE_AS_RECORDED if it is one that dwell lacks */
	uint64_t interval_ms;	      /* 0 if there is just one round */
	bool scales;		      /* for multiplexing */
	bool hides_idle_threads;      /* every thread of the system was counted */
	struct bytes subject;	      /* what was counted, in words; `data` is NULL from perf */
	struct bytes metrics;	      /* the names that -M was given, with commas */
	struct bytes per_core;	      /* '1' at the index of each event with the term percore */
};

static inline bool event_sums_per_core(const struct counter_config *config,
				       const struct event *event)
{
	return event->index < config->per_core.size && config->per_core.data[event->index] == '1';
}

/* A running total. */
struct counter_reading {
	uint64_t id;
	int32_t cpu;	 /* before perf 5.17, an index into the CPU map */
	uint32_t thread; /* an index into the thread map */
	struct count count;
};

/* Follows the readings that were taken together. */
struct counter_round_end {
	uint64_t time; /* since counting began */
	bool is_final; /* it stands for the whole run, not for an interval */
	bool has_usage;
	uint64_t user_time, system_time; /* of the workload */
};

/* Each of these takes a record's body, and fails if it is damaged. The first two append. */
struct error *decode_thread_map(struct cursor body, counted_threads *threads);
/* In rising order, without repeats. Also decodes an event's `cpu_map`. */
struct error *decode_cpu_map(struct cursor body, counted_cpus *cpus);
/* Appends the cluster of each CPU of a CPU_MAP record, if dwell wrote it. */
void decode_cpu_clusters(struct cursor body, counted_cpus *clusters);
/* The texts are borrowed from the body. */
struct error *decode_counter_config(struct cursor body, const struct header *header,
				    struct counter_config *config);
struct error *decode_counter_reading(struct cursor body, struct counter_reading *reading);
struct error *decode_counter_round_end(struct cursor body, struct counter_round_end *end);

/* These append whole records, in this machine's byte order. */
void encode_thread_map(struct outbuf *out, const counted_threads *threads);
/* `clusters` has one for each CPU, or none. */
void encode_cpu_map(struct outbuf *out, const counted_cpus *cpus, const counted_cpus *clusters);
/* The CPUs that the event with this id is confined to. */
void encode_event_cpus(struct outbuf *out, uint64_t id, const counted_cpus *cpus);
void encode_event_cgroup(struct outbuf *out, uint64_t id, const char *cgroup);
void encode_counter_config(struct outbuf *out, const struct counter_config *config);
void encode_counter_reading(struct outbuf *out, const struct counter_reading *reading);
void encode_counter_round_end(struct outbuf *out, const struct counter_round_end *end);
