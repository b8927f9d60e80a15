/*
 * Bytes that are set aside, and later read once in order. The first few megabytes stay in memory,
 * and more go to a nameless file in $TMPDIR or /var/tmp. All zeros is an empty one.
 */
#pragma once

#include "base/sink.h"

struct spool {
	struct outbuf newest;
	struct sink file; /* open if it has a name */
	uint64_t filed, read;
};

struct error *spool_write(struct spool *spool, const void *data, size_t size);
/* After the last write. */
struct error *spool_read(struct spool *spool, void *data, size_t size);
void spool_free(struct spool *spool);

static inline uint64_t spool_left(const struct spool *spool)
{
	return spool->filed + spool->newest.size - spool->read;
}

/* A file with no name, for reading and writing. */
struct error *open_temporary(int *fd);
