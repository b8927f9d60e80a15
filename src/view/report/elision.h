/* A key that a filter leaves just one value of needs no column. */
#pragma once

#include "view/report/options.h"

/* False for every key if it would be true for all. */
bool is_key_elided(const sort_keys *keys, const struct sort_key *key,
		   const struct filter_options *filter);
/* A comment for each key that a filter leaves just one value of. */
void print_elided_keys(const sort_keys *keys, const struct filter_options *filter,
		       struct outbuf *out);
