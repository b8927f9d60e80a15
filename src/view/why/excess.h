/*
 * What the slow calls spent that the typical ones did not. A finding's time is the mean of
 * its entries in a slow call, less that in a typical one. Its function and its chains are found
 * from the stacks that grew.
 */
#pragma once

#include "view/why/findings.h"
#include "view/why/slow_calls.h"

/*
 * Sets the findings of the divider's result, and leaves each part with its time in the slow calls.
 * Running in the kernel's fault handler counts as a page fault.
 */
void excess_find(const struct call_divider *divider, struct why_group whole,
		 const struct finding_options *options);
