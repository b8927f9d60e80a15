/* The page's table of the places that allocated kernel memory. */
#pragma once

#include "view/page/gathering.h"

/* It may have no rows. */
void out_sites(struct outbuf *out, const struct page_gathering *gathering);
