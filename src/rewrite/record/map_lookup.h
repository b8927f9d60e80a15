/*
 * Finds the file behind an MMAP2 record by its inode, and reads which build it is. The kernel
 * could tell that too, but asking it spoils the records of every other recorder.
 */
#pragma once

#include <time.h>

#include "base/arena.h"
#include "base/hash.h"
#include "capture/side_records.h"

/* All zeros but for the clock to start with. */
struct map_lookup {
	clockid_t clock; /* of the records */
	uint64_t offset; /* of this time namespace's clock from that */
	bool knows_offset;
	struct hashset builds;
	struct intmap last_builds; /* by a hash of the record's inode and path */
	struct arena arena;
};

struct map_source {
	bool is_known, was_overwritten; /* one at most */
	struct build_id id; /* as elf_filing_id() gives it; unknown if it is no program */
	int fd;		    /* the caller's to close; or -1 */
};

/* `ancestors` ends with 0. `path` lies in the record, before its trailer. */
struct map_source map_lookup_find(struct map_lookup *lookup, const struct mmap2_head *map,
				  const char *path, const uint32_t *ancestors);
void map_lookup_free(struct map_lookup *lookup);
