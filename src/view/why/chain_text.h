/* The lines under a finding that say who waited for it, hop by hop. */
#pragma once

#include "view/why/answer.h"

/* `before` is the chain that was shown last, or NULL. */
void out_chain(struct outbuf *out, const struct why_chain *chain, const struct why_chain *before,
	       const struct why_finding *finding);
