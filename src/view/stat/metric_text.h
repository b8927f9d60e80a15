/* A metric as people read it. */
#pragma once

#include "analysis/counters/counter_metrics.h"

/* "   0.25  insn per cycle": the value in its column, and the unit. The metric must be known. */
void out_metric(struct outbuf *out, const struct metric *metric);
/* "0.25" */
void out_metric_value(struct outbuf *out, const struct metric *metric);
