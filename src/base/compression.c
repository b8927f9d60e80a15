#include "base/compression.h"

struct error *out_compressed(struct outbuf *out, ZSTD_CCtx *compressor, const void *data,
			     size_t size, ZSTD_EndDirective directive)
{
	ZSTD_inBuffer input = { data, size };
	size_t held;

	do {
		size_t room = ZSTD_CStreamOutSize();
		ZSTD_outBuffer output = { out_reserve(out, room), room };

		held = ZSTD_compressStream2(compressor, &output, &input, directive);
		if (ZSTD_isError(held))
			return error_new("cannot compress: %s", ZSTD_getErrorName(held));
		out->size += output.pos;
	} while (input.pos < size || (directive != ZSTD_e_continue && held));
	return NULL;
}
