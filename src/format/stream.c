#include "format/stream.h"

#include <errno.h>
#include <poll.h>
#include <unistd.h>

/* Long enough that a writer which is merely slower than dwell does not seem idle. */
enum {
	IDLE_AFTER_MS = 20
};

static size_t room_left(const struct stream *stream)
{
	return stream->chunk ? (size_t)(stream->chunk->data + stream->chunk->capacity - stream->end)
			     : 0;
}

static struct error *move_to_new_chunk(struct stream *stream, struct chunks *chunks, size_t size)
{
	size_t left = stream_left(stream);
	struct chunk *chunk;

	/* Grow by steps, so that a false size costs no more than the bytes that really come. */
	TRY(chunks_allocate(chunks, MIN(size, 2 * left), &chunk));
	chunk->is_decompressed = stream->kind == STREAM_ZSTD;
	chunk->offset = chunk->is_decompressed ? stream->compressed_offset : stream_offset(stream);
	if (left)
		memcpy(chunk->data, stream->pos, left);
	chunks_leave(chunks, stream->chunk);
	stream->chunk = chunk;
	stream->pos = chunk->data;
	stream->end = chunk->data + left;
	return NULL;
}

static struct error *read_pipe(struct stream *stream, size_t *size)
{
	for (;;) {
		ssize_t got = read(stream->fd, (void *)stream->end, room_left(stream));

		if (got >= 0) {
			*size = (size_t)got;
			return NULL;
		}
		if (errno == EAGAIN)
			poll(&(struct pollfd){ .fd = stream->fd, .events = POLLIN }, 1, -1);
		else if (errno != EINTR)
			return error_errno("reading failed");
	}
}

static struct error *decompress(struct stream *stream, size_t *size)
{
	ZSTD_outBuffer out = { (void *)stream->end, room_left(stream) };

	do {
		size_t status = ZSTD_decompressStream(stream->decoder, &out, &stream->compressed);

		if (ZSTD_isError(status))
			return error_at(stream->compressed_offset,
					"a compressed record is damaged: %s",
					ZSTD_getErrorName(status));
	} while (!out.pos && stream->compressed.pos < stream->compressed.size);
	*size = out.pos;
	return NULL;
}

struct error *stream_fill(struct stream *stream, struct chunks *chunks, size_t size)
{
	while (stream_left(stream) < size && stream->kind != STREAM_MAPPED) {
		size_t got = 0;

		if (!room_left(stream))
			TRY(move_to_new_chunk(stream, chunks, size));
		TRY(stream->kind == STREAM_PIPE ? read_pipe(stream, &got)
						: decompress(stream, &got));
		if (!got)
			break;
		stream->end += got;
	}
	return NULL;
}

bool stream_is_idle(const struct stream *stream)
{
	return stream->kind == STREAM_PIPE &&
	       poll(&(struct pollfd){ .fd = stream->fd, .events = POLLIN }, 1, IDLE_AFTER_MS) == 0;
}

void stream_feed(struct stream *stream, struct bytes slice, uint64_t offset)
{
	stream->kind = STREAM_ZSTD;
	if (!stream->decoder && !(stream->decoder = ZSTD_createDCtx()))
		out_of_memory();
	stream->compressed = (ZSTD_inBuffer){ slice.data, slice.size };
	stream->compressed_offset = offset;
}

void stream_close(struct stream *stream, struct chunks *chunks)
{
	chunks_leave(chunks, stream->chunk);
	ZSTD_freeDCtx(stream->decoder);
	*stream = (struct stream){ 0 };
}
