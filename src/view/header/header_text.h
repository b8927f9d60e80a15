/* A recording's header as comment lines, for --header and --header-only. */
#pragma once

#include "format/header.h"

/* `full` adds the topology of CPUs, caches and memory. */
void header_describe(const struct header *header, bool full, struct outbuf *out);

/* "NAME{cycles,instructions}" */
void out_group(struct outbuf *out, const struct header *header, const struct event *leader);
/* "2026-03-01 17:45:02", in local time. */
void out_date(struct outbuf *out, uint64_t seconds);
