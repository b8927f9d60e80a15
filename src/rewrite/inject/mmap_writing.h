/* Mappings that `inject` makes or changes, in the recording's byte order. */
#pragma once

#include "base/outbuf.h"
#include "format/record.h"

/*
 * Appends an MMAP2 record with the trailer of `beside`, which is a mapping or a sample. False, with
 * nothing appended, if it would be too large.
 */
bool mmap_encode(struct outbuf *out, const struct mmap_record *map, uint16_t misc,
		 const struct record *beside);
