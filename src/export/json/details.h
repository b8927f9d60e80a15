/* The members of `script --json` that few lines have. */
#pragma once

#include "arch/arch.h"
#include "base/outbuf.h"
#include "format/record.h"

/* Those of a sample: branches, registers, memory, and a payload with no format. */
void out_sample_details(struct outbuf *out, const struct record *sample, enum arch arch);
/* The object of a COMM, FORK, EXIT, MMAP, SWITCH or LOST record. */
void out_record_fields(struct outbuf *out, const struct record *record);
