/* The page's table of the places that allocated kernel memory. */
#pragma once

#include "view/page/gathering.h"

/* It has no rows unless the gathering has the weights of allocations. */
void out_sites(struct outbuf *out, const struct page_gathering *gathering);
