/* Which labels a view keeps if its user chooses among them only after the pass. */
#pragma once

#include "analysis/weight.h"

static inline unsigned labels_worth_keeping(const struct weight *weight)
{
	unsigned labels = ALL_LABELS;

	/* Where threads queue, each has every other at the end of a chain. */
	for (unsigned i = 0; weight->looks_back && i < weight->label_count; i++)
		if (weight->labels[i].type == LABEL_THREAD)
			labels &= ~(1U << i);
	return labels;
}
