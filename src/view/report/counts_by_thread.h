/* report -T: what each thread counted, from the records that `record -s` asks the kernel for. */
#pragma once

#include "model/consumer.h"

/* The caller runs the consumer, and frees it. */
struct consumer *counts_by_thread_open(const struct session *session);
/* After the pass. A line for each thread or, if `is_raw`, for each thread and event. */
void counts_by_thread_print(struct consumer *counts, bool is_raw, struct outbuf *out);
