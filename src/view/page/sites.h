/* The page's tables by label: the places that allocated kernel memory, and derived ones. */
#pragma once

#include "view/page/gathering.h"

/* The value for the sites, which may have no rows; then the member "labelTables", if it has any. */
void out_sites(struct outbuf *out, const struct page_gathering *gathering);
