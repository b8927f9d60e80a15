/* The caches and clusters of this machine, which only recordings of counts describe. */
#pragma once

#include "capture/cpus.h"
#include "format/writer.h"

/* Sets FEATURE_CACHE to the caches of the CPUs that are online, if the kernel tells of any. */
void machine_describe_caches(struct writer *writer);
/* The level of the last cache of this CPU, or 0 if the kernel tells of none. */
unsigned cpu_cache_levels(int cpu);
/* -1 if the kernel does not say. */
int32_t cpu_cluster(int cpu);
