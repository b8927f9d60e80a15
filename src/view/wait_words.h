/* What several views say alike about one wait or call. None of it is escaped. */
#pragma once

#include "analysis/chains/histories.h"
#include "base/outbuf.h"

/* What ended a wait that leads to no thread; NULL if its cause says it all. */
const char *wait_other_ending(const struct activity *activity);
/* The innermost function of the program's own code; or NULL. Takes NULL. */
const char *own_function_name(const struct stack *stack);
/* "--tid 7 --time 1.000000000,1.250000000", which choose just this time of a thread. */
void out_thread_time_options(struct outbuf *out, int32_t tid, uint64_t start, uint64_t end);
