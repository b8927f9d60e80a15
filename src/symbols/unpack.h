/* The compression that distributions apply to kernel modules and to MiniDebugInfo. */
#pragma once

#include "base/outbuf.h"

enum {
	LONGEST_UNPACKED = 1 << 28
};

/* Fills an empty `image` from xz, gzip or zstd. False for anything else, damaged or too long. */
bool unpack(struct bytes packed, struct outbuf *image);
