/* The kernel's %p conversions for network addresses, UUIDs and physical addresses. */
#pragma once

#include "base/outbuf.h"

/* `extension` is what follows %p, such as "I6c". */
bool tp_address_is_known(const char *extension);
/* Missing bytes count as zeros. `swap` is for what the kernel keeps in its own byte order. */
void tp_put_address(struct outbuf *out, const char *extension, struct bytes bytes, bool swap);
