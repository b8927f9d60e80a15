/* A stream of zstd onto an outbuf. */
#pragma once

#include <zstd.h>

#include "base/error.h"
#include "base/outbuf.h"

/* Takes all of the input. Except with ZSTD_e_continue, the compressor holds nothing back. */
struct error *out_compressed(struct outbuf *out, ZSTD_CCtx *compressor, const void *data,
			     size_t size, ZSTD_EndDirective directive);
