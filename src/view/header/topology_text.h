/* The header's features that describe the machine's shape, which are shown only on request. */
#pragma once

#include "format/header.h"

/* Each takes a cursor over its feature. */
void describe_cpu_topology(const struct header *header, struct cursor *feature, struct outbuf *out);
void describe_numa_topology(const struct header *header, struct cursor *feature,
			    struct outbuf *out);
void describe_caches(const struct header *header, struct cursor *feature, struct outbuf *out);
void describe_memory_nodes(const struct header *header, struct cursor *feature, struct outbuf *out);
void describe_hybrid_cpus(const struct header *header, struct cursor *feature, struct outbuf *out);

/* The feature's next string, escaped. */
void out_feature_string(struct outbuf *out, struct cursor *feature);
/* "4K", "1024M", "2G": in the largest binary unit of which there are at least two. */
void out_binary_size(struct outbuf *out, uint64_t bytes);
