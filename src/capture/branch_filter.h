/* Which of the processor's latest branches a sample holds. */
#pragma once

#include "base/error.h"

/* From a list such as "any_call,u" to PERF_SAMPLE_BRANCH_* bits. */
struct error *branch_filter_parse(const char *text, uint64_t *bits);
