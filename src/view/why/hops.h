/*
 * Who waited for a finding, hop by hop. Waits are told apart by the thread's name and its own
 * functions, so a queue of threads at one place is one hop, however long it is.
 */
#pragma once

#include "view/why/findings.h"

/*
 * A span names only what its first and last threads waited on. Each wait in between is the first of
 * another span, so this maps a wait's frames to its object.
 */
struct intmap objects_of_waits(struct why_group whole);
void finding_add_chains(struct why_finding *finding, struct why_group group,
			const struct intmap *objects, const struct finding_options *options);
struct why_contention contention_of(struct why_group whole, const struct finding_options *options);
