/* The table of an answer: a line for each finding. */
#pragma once

#include "view/why/answer.h"

/* The cause and its details, to go on with a line. It names the thread if another waited for it. */
void out_finding_in_brief(struct outbuf *out, const struct why_finding *finding, int indent);
/* `chain_counts` says how many of each finding's chains to show; with NULL, none. */
void out_findings(struct outbuf *out, const struct why_findings *findings,
		  const size_t *chain_counts, why_link_list *links);
