/* The PMUs that sysfs describes, with their terms and named events. */
#pragma once

#include "capture/events.h"
#include "capture/kernel_files.h"

name_list pmu_names(void);
/* Those that a name or glob means: "uncore_imc" is each of uncore_imc_0, uncore_imc_1... */
name_list pmu_matching(const char *pattern);
/* It and those that differ from it only by number. */
name_list pmu_boxes(const char *pmu);
/* Its name, for the caller to free; or NULL. */
char *pmu_of_type(uint32_t type);
/* Whether it is that of some cores that are online. */
bool pmu_is_core(const char *pmu);
/* Whether it is that of a kind of core that has none online. */
bool pmu_is_off(const char *pmu);
/* Of a kind of core. */
bool pmu_counts_on(const char *pmu, int cpu);
bool pmu_has_term(const char *pmu, const char *term);
/* The type of its attrs, or -1. */
int64_t pmu_type(const char *pmu);
name_list pmu_event_names(const char *pmu);
/* The terms of one of its named events, for the caller to free; or NULL. */
char *pmu_event_terms(const char *pmu, const char *name);

/* Gives the event the PMU's name and type, and the CPUs that it counts on. */
void pmu_take_event(const char *pmu, struct live_event *event);
/* Gives it the unit and scale of a named event. */
void pmu_set_unit(const char *pmu, const char *name, struct live_event *event);
/* Puts a term's value in the bits that the PMU's format gives it. */
struct error *pmu_set_term(const char *pmu, const char *term, uint64_t value,
			   struct perf_event_attr *attr);
/* The config word of that name, or NULL. */
__u64 *attr_config_word(struct perf_event_attr *attr, const char *name);
