/* What a recording's mappings tell of a JIT compiler. */
#pragma once

#include "format/header.h"
#include "symbols/binary.h"

/* `dump` is the path if a jit-PID.dump was mapped, and NULL for code. Does no I/O. */
void jit_note_mapping(struct binary *jit, const struct header *header,
		      const struct mmap_record *record, const char *dump);
