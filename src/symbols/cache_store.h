/*
 * Puts files into the build-id cache, in the layout of perf's ~/.debug, so that both programs find
 * them. One thread at a time.
 */
#pragma once

#include "base/build_id.h"
#include "base/error.h"

#define CACHE_LIMIT (UINT64_C(2) << 30)

struct cache_store {
	char *root;
	uint64_t limit;	 /* on the entries that dwell made; the least recently used make room */
	uint64_t in_use; /* by those, at most; or UINT64_MAX until it is measured */
};

/* $PERF_BUILDID_DIR or ~/.debug, for the caller to free; NULL if neither variable is set. */
char *cache_default_root(void);
/* Makes the folder if it is not there. */
struct error *cache_store_open(struct cache_store *cache, const char *root, uint64_t limit);
/* Safe on all zeros. */
void cache_store_close(struct cache_store *cache);

/*
 * Copies the ELF file that was mapped as `path`, unless the cache has it. Fails if the copy is not
 * of that build.
 */
struct error *cache_store_binary(struct cache_store *cache, const char *path,
				 const struct build_id *id, int fd);
/* Likewise of a program or its debug file, in an entry that never makes room for others. */
struct error *cache_store_for_good(struct cache_store *cache, const char *path,
				   const struct build_id *id, int fd);
/* Saves, or replaces, a copy of any file, with its times, as `name` in the entry for `path`. */
struct error *cache_store_copy(struct cache_store *cache, const char *path,
			       const struct build_id *id, const char *name, int fd);
/* Saves, or replaces, the file `name` in the entry for `path`, such as "[kernel.kallsyms]". */
struct error *cache_store_text(struct cache_store *cache, const char *path,
			       const struct build_id *id, const char *name, const char *text);
/* Where a file of an entry is or would be, for the caller to free. Counts as a use of the entry. */
char *cache_store_find(const struct cache_store *cache, const struct build_id *id,
		       const char *name);
