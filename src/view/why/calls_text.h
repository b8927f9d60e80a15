/* The answer about a function's slow calls. */
#pragma once

#include "view/why/answer.h"

/* `chain_counts` is as for out_findings(). */
void out_calls(struct outbuf *out, const struct why_answer *answer, const size_t *chain_counts,
	       why_link_list *links);
