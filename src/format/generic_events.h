/* The hardware, cache and software events that the kernel numbers alike on every machine. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "format/abi.h"

struct generic_event {
	uint32_t type, config;
	const char *name, *alias; /* the alias may be NULL */
	bool is_shown_by_alias;
};

/* The hardware and software events, ended by a row with no name. */
extern const struct generic_event generic_events[];

/* Sets the attr's type and config; false if there is no such name. Raw events (r1a8) count too. */
bool generic_event_encode(const char *name, struct perf_event_attr *attr);
/* The name that perf shows, for the caller to free; NULL if there is no such event. */
char *generic_event_name(uint32_t type, uint64_t config);

static inline uint64_t cache_event_config(unsigned cache, unsigned operation, unsigned result)
{
	return cache | operation << 8 | result << 16;
}

/* The type of the PMU that a generic hardware event is meant for; 0 if it is for any. */
static inline uint32_t attr_core_kind(const struct perf_event_attr *attr)
{
	bool is_generic = attr->type == PERF_TYPE_HARDWARE || attr->type == PERF_TYPE_HW_CACHE;

	return is_generic ? (uint32_t)(attr->config >> PERF_PMU_TYPE_SHIFT) : 0;
}

/* cpu-clock and task-clock count nanoseconds. */
static inline bool attr_is_clock(const struct perf_event_attr *attr)
{
	return attr->type == PERF_TYPE_SOFTWARE && attr->config <= PERF_COUNT_SW_TASK_CLOCK;
}
