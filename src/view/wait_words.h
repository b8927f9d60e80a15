/* What the page and the terminal browser say alike about one wait. None of it is escaped. */
#pragma once

#include "analysis/chains/histories.h"

/* What ended a wait that leads to no thread; NULL if its cause says it all. */
const char *wait_other_ending(const struct activity *activity);
/* The innermost function of the program's own code; or NULL. Takes NULL. */
const char *own_function_name(const struct stack *stack);
