/* An event's attributes in words, as `evlist -v` and the header show them. */
#pragma once

#include "base/outbuf.h"
#include "format/event.h"

/* Each one that is not zero, as NAME `separator` VALUE, with ", " between them. */
void attr_describe(const struct perf_event_attr *attr, const char *separator, struct outbuf *out);
