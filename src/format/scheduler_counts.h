/*
 * Two readings of /proc/schedstat, and the records that perf 7.2 keeps them in. A reading has a
 * line for each CPU and, after it, one for each of its scheduling domains, in rising order.
 * Counters stay in the kernel's order, which depends on the version
 * (Documentation/scheduler/sched-stats.rst).
 */
#pragma once

#include "format/recording.h"
#include "format/writer.h"

/* Describes each CPU's domains. Only these files have it. */
#define FEATURE_CPU_DOMAINS ((enum feature)32)

enum {
	OLDEST_COUNTS_VERSION = 15,
	BUSY_FIRST_COUNTS_VERSION =
		16,		   /* balancing on a busy CPU comes before that on an idle one */
	NAMED_COUNTS_VERSION = 17, /* domains have names, and four kinds of imbalance */
	NEWEST_COUNTS_VERSION = 17,
	CPU_COUNTERS = 9,
	NARROW_CPU_COUNTERS = 6, /* these, and all of a domain's, have 32 bits */
	BALANCE_KINDS = 3,
	OTHER_DOMAIN_COUNTERS = 12,
	MOST_COUNTERS = 45,
	WHOLE_CPU = -1,
};

struct counts_line {
	uint32_t cpu;
	int domain;		 /* its level, or WHOLE_CPU */
	const char *name, *cpus; /* of a domain, if they are known; `cpus` is such as "0,2-3" */
	const char *mask; /* those CPUs as the kernel spells them; not read from a recording */
	uint64_t counters[MOST_COUNTERS];
};

struct counts_reading {
	uint64_t jiffies;
	VEC(struct counts_line) lines;
};

struct scheduler_counts {
	unsigned version;
	struct counts_reading before, after;
	struct arena texts;
};

/* How many counters a domain has for each kind of balancing. */
static inline size_t balance_counters(unsigned version)
{
	return version < NAMED_COUNTS_VERSION ? 8 : 11;
}

static inline size_t counts_line_length(const struct counts_line *line, unsigned version)
{
	return line->domain == WHOLE_CPU
		       ? CPU_COUNTERS
		       : BALANCE_KINDS * balance_counters(version) + OTHER_DOMAIN_COUNTERS;
}

static inline bool counter_is_wide(const struct counts_line *line, size_t index)
{
	return line->domain == WHOLE_CPU && index >= NARROW_CPU_COUNTERS;
}

struct error *counts_check_version(unsigned version);
/* NULL if there is none. */
struct counts_line *counts_find(const struct counts_reading *reading, uint32_t cpu, int domain);

/* Appends its record. */
void encode_counts_line(struct outbuf *out, const struct counts_line *line, unsigned version,
			uint64_t jiffies);
/* Sets the feature that describes every CPU's domains. */
void scheduler_counts_describe(const struct scheduler_counts *counts, struct writer *writer);
/* Fills zeroed counts, which must be freed even if it fails. */
struct error *scheduler_counts_load(struct scheduler_counts *counts,
				    const struct recording_options *input);
void scheduler_counts_free(struct scheduler_counts *counts);
