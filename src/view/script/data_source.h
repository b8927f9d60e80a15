/* PERF_SAMPLE_DATA_SRC in words: where a memory access was served from. */
#pragma once

#include "base/outbuf.h"

/* "|OP LOAD|LVL L1 hit|SNP None|TLB L1 or L2 hit|LCK No|BLK  N/A" */
void out_data_source(struct outbuf *out, uint64_t source);
