/* The running kernel's tracepoints. */
#pragma once

#include "base/outbuf.h"
#include "capture/events.h"
#include "capture/kernel_files.h"

/* Where tracefs is; it is mounted if need be. */
struct error *tracefs_root(const char **root);
/* Appends, as "system:name" and sorted, those that match both globs. Fails if none can be seen. */
struct error *tracefs_match(const char *system, const char *name, name_list *tracepoints);
/* The config of a tracepoint's attr. */
struct error *tracefs_id(const char *tracepoint, uint64_t *id);
/* The TRACING_DATA feature for the list's tracepoints; nothing if it has none. */
struct error *tracefs_encode(const struct event_list *list, struct outbuf *out);
