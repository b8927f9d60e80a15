#include "symbols/unpack.h"

#include <lzma.h>
#include <zlib.h>
#include <zstd.h>

enum {
	STEP = 1 << 16,
	GZIP_WINDOW_BITS = MAX_WBITS + 16
};

static bool unpack_xz(struct bytes packed, struct outbuf *image)
{
	scoped(lzma_end) lzma_stream stream = LZMA_STREAM_INIT;
	lzma_ret result = lzma_stream_decoder(&stream, LONGEST_UNPACKED, 0);

	stream.next_in = packed.data;
	stream.avail_in = packed.size;
	while (result == LZMA_OK && image->size < LONGEST_UNPACKED) {
		stream.next_out = (uint8_t *)out_reserve(image, STEP);
		stream.avail_out = STEP;
		result = lzma_code(&stream, LZMA_FINISH);
		out_commit(image, (char *)stream.next_out);
	}
	return result == LZMA_STREAM_END;
}

static bool unpack_gzip(struct bytes packed, struct outbuf *image)
{
	z_stream stream = { .next_in = (Bytef *)packed.data, .avail_in = (uInt)packed.size };
	int result = inflateInit2(&stream, GZIP_WINDOW_BITS);

	while (result == Z_OK && image->size < LONGEST_UNPACKED) {
		stream.next_out = (Bytef *)out_reserve(image, STEP);
		stream.avail_out = STEP;
		result = inflate(&stream, Z_NO_FLUSH);
		out_commit(image, (char *)stream.next_out);
	}
	inflateEnd(&stream);
	return result == Z_STREAM_END;
}

static bool unpack_zstd(struct bytes packed, struct outbuf *image)
{
	ZSTD_DCtx *stream = ZSTD_createDCtx();
	ZSTD_inBuffer in = { packed.data, packed.size };
	size_t pending = 1;

	while (stream && pending && !ZSTD_isError(pending) && image->size < LONGEST_UNPACKED) {
		ZSTD_outBuffer out = { out_reserve(image, STEP), STEP };

		pending = ZSTD_decompressStream(stream, &out, &in);
		image->size += out.pos;
		if (pending && !out.pos && in.pos == in.size)
			break;
	}
	ZSTD_freeDCtx(stream);
	return !pending;
}

bool unpack(struct bytes packed, struct outbuf *image)
{
	static const struct {
		const char *magic;
		bool (*unpack)(struct bytes packed, struct outbuf *image);
	} formats[] = {
		{ "\3757zXZ", unpack_xz },
		{ "\x1f\x8b", unpack_gzip },
		{ "\x28\xb5\x2f\xfd", unpack_zstd },
	};

	for (size_t i = 0; i < ARRAY_SIZE(formats); i++) {
		size_t size = strlen(formats[i].magic);

		if (packed.size >= size && !memcmp(packed.data, formats[i].magic, size))
			return formats[i].unpack(packed, image);
	}
	return false;
}
