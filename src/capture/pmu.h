/* The PMUs that sysfs describes, with their terms and named events. */
#pragma once

#include "capture/events.h"
#include "capture/kernel_files.h"

name_list pmu_names(void);
/* Those that a name or glob means: "uncore_imc" is each of uncore_imc_0, uncore_imc_1... */
name_list pmu_matching(const char *pattern);
/* The kinds of core of a hybrid CPU; empty on any other. */
name_list pmu_hybrid_cores(void);
/* The type of its attrs, or -1. */
int64_t pmu_type(const char *pmu);
name_list pmu_event_names(const char *pmu);
/* The terms of one of its named events, for the caller to free; or NULL. */
char *pmu_event_terms(const char *pmu, const char *name);

/* Gives the event the CPUs that the PMU counts on. */
void pmu_set_cpus(const char *pmu, struct live_event *event);
/* Gives it the unit and scale of a named event. */
void pmu_set_unit(const char *pmu, const char *name, struct live_event *event);
/* Puts a term's value in the bits that the PMU's format gives it. */
struct error *pmu_set_term(const char *pmu, const char *term, uint64_t value,
			   struct perf_event_attr *attr);
/* The config word of that name, or NULL. */
__u64 *attr_config_word(struct perf_event_attr *attr, const char *name);
