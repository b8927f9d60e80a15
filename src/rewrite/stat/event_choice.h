/* How `stat`'s flags add to, narrow and rename the events of -e, all before any is opened. */
#pragma once

#include "analysis/counters/metric_formulas.h"
#include "capture/events.h"
#include "capture/target.h"

/* Whether a core's PMU lists those of its events that have no generic number. */
bool formula_fits_machine(const struct metric_formula *formula);

struct metric_choice {
	const char *names; /* of metrics and their groups, with commas */
	const struct target_options *target;
	bool sums_whole_cores; /* no count that is shown is of part of a core */
	bool is_ungrouped;     /* but for events that count only in a group */
};

/* Appends each event that the metrics need, once. */
struct error *events_add_for_metrics(struct event_list *list, const struct metric_choice *choice);

/* Of the events that one name gave on several PMUs of this one's sort, keeps those on it. */
struct error *events_keep_pmu(struct event_list *list, const char *pmu);
/* Likewise for "core", "atom" or the name of a core's PMU. */
struct error *events_keep_core_kind(struct event_list *list, const char *kind);

/* Events of one name are summed. These name the boxes of a PMU apart, and kinds of core alike. */
void events_name_boxes_apart(struct event_list *list);
void events_name_core_kinds_alike(struct event_list *list);
