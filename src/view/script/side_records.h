/* The kernel's records other than samples, in the words that `script` and a dump share. */
#pragma once

#include "base/outbuf.h"
#include "model/resolver.h"

/* "PERF_RECORD_COMM exec: sh:7/7", with no newline. Of many types it knows only the name. */
void out_side_record(struct outbuf *out, struct resolver *resolver, const struct sample *sample);
