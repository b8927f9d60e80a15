/* Which of a host's tallies its annotations are made from: one weight and event, as zoomed. */
#pragma once

#include "view/browser/code_browser.h"

struct code_weight {
	const struct code_host *host;
	size_t weighing, section;
	VEC(const struct tally *) tallies; /* never empty */
	VEC(struct tally) narrowed;
	unsigned version; /* goes up as the tallies change */
};

/* That of the host's view. */
struct code_weight code_weight_new(const struct code_host *host);
void code_weight_free(struct code_weight *weight);

/* Answers w, W and e. False for any other key. It may set `message`. */
bool code_weight_answer(struct code_weight *weight, int key, const char **message);
/* For a line of status. */
void out_code_weight(struct outbuf *out, const struct code_weight *weight);
