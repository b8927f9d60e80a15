/* perf's filters of names: globs, joined by !, & and |, with parentheses. */
#pragma once

#include "base/error.h"

struct error *name_filter_check(const char *filter);
/* A glob matches if it matches either name. */
bool name_filter_matches(const char *filter, const char *name, const char *other_name);
