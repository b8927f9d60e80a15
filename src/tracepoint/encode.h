/* Builds TRACING_DATA from the texts that tracefs publishes. */
#pragma once

#include "base/outbuf.h"

struct tp_source_format {
	const char *system;
	struct bytes text; /* of events/SYSTEM/NAME/format */
};

struct tp_sources {
	struct bytes header_page, header_event; /* of those files in events/ */
	struct bytes printk_formats;		/* may be empty */
	const struct tp_source_format *formats; /* in any order */
	size_t format_count;
	uint32_t page_size;
};

/* Appends the feature's bytes, unpadded, in this machine's byte order and long size. */
void tp_encode(const struct tp_sources *sources, struct outbuf *out);
