/* What a recording's mappings tell of a JIT compiler. */
#pragma once

#include "format/header.h"
#include "symbols/binary.h"

struct jit_mapping {
	const char *dump; /* the path of a jit-PID.dump; or NULL, for anonymous code */
	uint64_t time;	  /* 0 if it was made before the recording */
	bool has_offset;
	int64_t offset; /* how far the process's time namespace puts its clock ahead */
};

/* Does no I/O. Keeps the header. */
void jit_note_mapping(struct binary *jit, const struct header *header,
		      const struct jit_mapping *mapping);
