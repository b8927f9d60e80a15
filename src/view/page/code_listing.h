/* One function's annotation as the page holds it: a Listing of web/code_listing.js. */
#pragma once

#include "analysis/annotation/annotation.h"

/* Where one of the page's profiles finds its figures. */
struct code_profile {
	const struct tally *tally;
	size_t column; /* of the annotations */
	bool counts_spans;
};

typedef VEC(struct code_profile) code_profiles;

/*
 * All its members but "functions" and "heats". Of a function with more than `most_whole` rows, only
 * the instructions that have weight are written, with their neighbours.
 */
void out_code_listing(struct outbuf *out, const struct annotation *annotation,
		      const code_profiles *profiles, size_t most_whole);
