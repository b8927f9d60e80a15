/* The page's table of the places that allocated kernel memory. */
#pragma once

#include "view/page/survey.h"

/* It has no rows unless the survey has the weights of allocations. */
void out_sites(struct outbuf *out, const struct survey *survey);
