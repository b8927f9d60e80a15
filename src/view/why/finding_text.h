/* The table of an answer: a line for each finding. */
#pragma once

#include "view/why/answer.h"

/* `chain_counts` says how many of each finding's chains to show; with NULL, none. */
void out_findings(struct outbuf *out, const struct why_findings *findings,
		  const size_t *chain_counts);
