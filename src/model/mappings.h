/*
 * Works out which binary an MMAP or KSYMBOL record speaks of, with no I/O. Executable memory that
 * no lasting file backs is the JIT code of its process.
 */
#pragma once

#include "base/strpool.h"
#include "format/header.h"
#include "format/jit_records.h"
#include "model/maps.h"

struct mappings {
	const struct header *header;
	struct binaries *binaries;
	struct strpool *strings;
	struct intmap build_ids; /* by interned path */
	struct build_id kernel_build_id;
	bool is_from_here;     /* it was recorded on a machine of this name */
	struct binary *kernel; /* NULL until its map is seen */
	struct cycle_conversion cycles;
	struct arena arena;
};

/* The process that a mapping is made in. */
struct mapper {
	int32_t pid;
	uint32_t generation;
};

void mappings_init(struct mappings *mappings, const struct header *header,
		   struct binaries *binaries, struct strpool *strings);
void mappings_free(struct mappings *mappings);
void mappings_add_build_id(struct mappings *mappings, const struct record *record);
/* The binary that `binary` would have been, had its build id come before its mapping. */
struct binary *mappings_identify(struct mappings *mappings, struct binary *binary);

struct map mappings_user(struct mappings *mappings, const struct mmap_record *record,
			 struct mapper mapper);
/* The process's JIT code, in the range of the record. */
struct map mappings_jit(struct mappings *mappings, const struct mmap_record *record,
			struct mapper mapper);
/* The JIT code of a child that was forked at `time`, which starts as its parent's. */
struct binary *mappings_forked_jit(struct mappings *mappings, struct binary *parent,
				   struct mapper child, uint64_t time);
struct map mappings_kernel(struct mappings *mappings, const struct mmap_record *record);
struct map mappings_kernel_code(struct mappings *mappings, const struct ksymbol_record *record);
