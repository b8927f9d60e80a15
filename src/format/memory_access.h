/* The parts of PERF_SAMPLE_DATA_SRC, in perf's words. */
#pragma once

#include <linux/perf_event.h>

#include "base/outbuf.h"

void out_memory_level(struct outbuf *out, union perf_mem_data_src source); /* "L1 hit" */
void out_memory_snoop(struct outbuf *out, union perf_mem_data_src source); /* "HitM" */
void out_memory_tlb(struct outbuf *out, union perf_mem_data_src source);   /* "L2 miss" */
void out_memory_lock(struct outbuf *out, union perf_mem_data_src source);  /* "Yes" */
void out_memory_block(struct outbuf *out, union perf_mem_data_src source); /* " Data" */
