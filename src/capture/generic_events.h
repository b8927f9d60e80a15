/* The hardware, cache and software events that the kernel numbers alike on every machine. */
#pragma once

#include "capture/kernel_files.h"
#include "format/abi.h"

struct generic_event {
	uint32_t type, config;
	const char *name, *alias; /* the alias may be NULL */
};

/* The hardware and software events, ended by a row with no name. */
extern const struct generic_event generic_events[];

/* Sets the attr's type and config; false if there is no such name. Raw events (r1a8) count too. */
bool generic_event_encode(const char *name, struct perf_event_attr *attr);
name_list cache_event_names(void);
