/*
 * Groups a profile's time so that one cause is one finding. Time is divided by cause and by the
 * thread's name, and further only where a piece stands out: a long step, one kind of thread, one
 * function that waits, one file. Running time is never divided by function.
 */
#pragma once

#include "view/why/actors.h"

enum {
	LEAST_FINDING_PERCENT = 2, /* of the whole */
	LEAST_PERCENT_RECORDING = 5,
};

struct finding_options {
	const struct why_cast *cast;
	struct resolver *resolver;
	size_t most;
	bool has_chains;	 /* the parts are of wait-chain */
	struct why_marks *marks; /* or NULL */
};

bool part_is_recording_cost(const struct why_part *part);
/* Of a group with one cause. It has no chains yet. */
struct why_finding finding_describe(struct why_group group, const struct finding_options *options);
struct why_findings findings_of(struct why_group whole, const struct finding_options *options);
