/* Sampled accesses to memory, with the data that each touched and where it was served from. */
#pragma once

#include "analysis/weight.h"

/* Each sample's latency; 1 for one that has none, as a store or a page fault. */
extern const struct weight memory_weight;
