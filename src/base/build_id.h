/* The identity of a binary or a kernel. */
#pragma once

#include "base/common.h"

enum {
	BUILD_ID_MAX = 20,
	BUILD_ID_TEXT_SIZE = 2 * BUILD_ID_MAX + 1
};

struct build_id {
	uint8_t bytes[BUILD_ID_MAX]; /* zero past `size` */
	uint8_t size;		     /* 0 if unknown */
};

/* Keeps the first BUILD_ID_MAX bytes, as the kernel and perf do. All zeros is unknown. */
struct build_id build_id_from(const void *bytes, size_t size);
/* Ignores trailing zeros, with which old recordings pad a short id. */
bool build_id_equal(const struct build_id *a, const struct build_id *b);
/* Lower-case hexadecimal; returns `text`. */
char *build_id_text(const struct build_id *id, char text[BUILD_ID_TEXT_SIZE]);
