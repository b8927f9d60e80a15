/* What must be recorded to give a weight. */
#pragma once

#include "analysis/weight.h"
#include "rewrite/record/record.h"

/* Adds it to the options, whose target and workload are set. `name` is as --weight has it. */
struct error *top_record_weight(const char *name, struct record_options *options,
				bool *weighs_samples);
/* Whether the recent past alone gives a true figure. */
bool top_can_show(const struct weight *weight);
