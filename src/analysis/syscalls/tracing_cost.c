#include "analysis/syscalls/tracing_cost.h"

enum {
	/* No stack takes longer, so a shortest call above this tells nothing of the cost. */
	SLOWEST_STACK_NS = 20 * NS_PER_US,
	NOTABLE_NS = NS_PER_MS,
	NOTABLE_PERCENT = 10,
};

/* Most programs make some call that does next to nothing, and its length is what tracing costs. */
void tracing_cost_report(const struct tracing_cost *cost, const struct reporter *reporter)
{
	uint64_t estimate = cost->calls * cost->shortest;
	double percent = percent_of(estimate, cost->total);

	if (cost->shortest > SLOWEST_STACK_NS || estimate < NOTABLE_NS || percent < NOTABLE_PERCENT)
		return;
	report_warning(reporter,
		       "about %.1f ms of this recording's %.1f ms in system calls (%.0f%%) is the "
		       "cost of tracing: each of %" PRIu64 " calls includes some %.1f us for "
		       "taking its stack; 'dwell trace record' leaves that out",
		       (double)estimate / NS_PER_MS, (double)cost->total / NS_PER_MS, percent,
		       cost->calls, (double)cost->shortest / NS_PER_US);
}
