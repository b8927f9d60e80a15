/* The names that a message offers: distinct, best first, and only a few. All zeros is empty. */
#pragma once

#include "base/outbuf.h"
#include "base/vec.h"

enum {
	MOST_OFFERS = 8
};

struct name_offer {
	char *name;
	size_t rank; /* the lowest comes first */
};

struct name_offers {
	VEC(struct name_offer) list;
	struct outbuf text;
};

void name_offers_add(struct name_offers *offers, const char *name, size_t rank);
void name_offers_add_if_near(struct name_offers *offers, const char *typed, const char *known);
/* "'a', 'b' and 3 more". It lasts until the next call. */
const char *name_offers_text(struct name_offers *offers);
void name_offers_free(struct name_offers *offers);
