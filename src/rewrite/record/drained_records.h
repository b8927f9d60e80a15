/* Records as the recorder holds them: whole, aligned, and in this machine's byte order. */
#pragma once

#include "format/abi.h"

/* How every sample starts in a recording that has several events. */
struct identified_sample {
	struct perf_event_header header;
	uint64_t id, ip;
	uint32_t pid, tid;
	uint64_t time;
};

/* `header` is declared here and points at each record of a `struct bytes` in turn. */
#define records_each(header, records)                                                              \
	for (const struct perf_event_header *header = (const void *)(records).data;                \
	     (records).size && (const uint8_t *)header < (records).data + (records).size;          \
	     header = (const void *)((const uint8_t *)header + header->size))
