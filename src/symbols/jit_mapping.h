/* What a recording's mappings tell of a JIT compiler. None of these does I/O. */
#pragma once

#include "format/header.h"
#include "format/jit_records.h"
#include "symbols/binary.h"

void jit_note_code(struct binary *jit, const struct header *header,
		   const struct mmap_record *record);
/* The record maps the jit-PID.dump at `path`. */
void jit_note_dump(struct binary *jit, const struct header *header,
		   const struct mmap_record *record, const char *path,
		   const struct cycle_conversion *cycles);
/*
 * What its own files do not name is named as it was in `parent` at `time`. False, and nothing is
 * noted, if the line of forks is too long to follow.
 */
bool jit_note_fork(struct binary *jit, struct binary *parent, uint64_t time);
