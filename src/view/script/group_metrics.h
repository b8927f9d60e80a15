/* `-F metric`: what the counts in a group's sample say when set against each other. */
#pragma once

#include "view/script/line.h"

struct group_metrics;

/* `plans` has each event's, and must outlive it. Fails if no group's counts were sampled. */
struct error *group_metrics_new(const struct session *session, const struct line_plan *plans,
				struct group_metrics **metrics);
/* Takes NULL. */
void group_metrics_free(struct group_metrics *metrics);

/* Prints a line for each metric of its group, if `sample` is the last member in the batch. */
void print_group_metrics(const struct script_line *line, const struct group_metrics *metrics,
			 const struct batch *batch, const struct sample *sample);
