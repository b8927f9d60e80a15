/* Writes a zstd-compressed POSIX tar file of regular files, the same bytes for the same files. */
#pragma once

#include <sys/types.h>
#include <zstd.h>

#include "base/sink.h"

struct tar {
	const struct sink *sink;
	mode_t mode; /* of each member */
	time_t modified;
	ZSTD_CCtx *compressor;
	struct outbuf compressed;
};

void tar_start(struct tar *tar, const struct sink *sink, mode_t mode, time_t modified);
struct error *tar_add(struct tar *tar, const char *name, struct bytes content);
struct error *tar_finish(struct tar *tar);
void tar_free(struct tar *tar);
