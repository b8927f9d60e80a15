/* Every system call as a span, whose `source` it is, even one with an end missing. No --weight. */
#pragma once

#include "analysis/weight.h"

extern const struct weight every_call;
