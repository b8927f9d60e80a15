/* A sequence of bytes, seen a chunk at a time: a mapped file, a pipe, or a zstd stream. */
#pragma once

#include <zstd.h>

#include "format/chunks.h"

struct stream {
	struct chunk *chunk;
	const uint8_t *pos, *end; /* the unread bytes that are at hand */
	enum {
		STREAM_MAPPED,
		STREAM_PIPE,
		STREAM_ZSTD
	} kind;
	int fd;
	ZSTD_DCtx *decoder;
	ZSTD_inBuffer compressed;   /* the slice being decoded */
	uint64_t compressed_offset; /* of the record that holds it */
};

static inline size_t stream_left(const struct stream *stream)
{
	return (size_t)(stream->end - stream->pos);
}

static inline uint64_t stream_offset(const struct stream *stream)
{
	return stream->chunk ? chunk_offset(stream->chunk, stream->pos) : 0;
}

/*
 * Tries to have `size` bytes at `pos`, which may move. Fewer means that the stream has ended, or
 * that a zstd stream needs its next slice.
 */
struct error *stream_fill(struct stream *stream, struct chunks *chunks, size_t size);
/* Whether filling would wait for a writer that has gone quiet. */
bool stream_is_idle(const struct stream *stream);
/* Hands a zstd stream its next slice, which must last until the stream runs dry. */
void stream_feed(struct stream *stream, struct bytes slice, uint64_t offset);
void stream_close(struct stream *stream, struct chunks *chunks);
