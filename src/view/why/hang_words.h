/* What the text and the JSON of a hang both say of a blocked thread. */
#pragma once

#include "analysis/hangs/hang.h"

/* "mutex", "condition variable", "join" and the like, or else the name of its cause. */
const char *blocked_kind(const struct blocked_thread *wait);
/* All zeros where the binary does not tell. */
struct source_site site_of_frame(struct resolver *resolver, const struct frame *frame);
