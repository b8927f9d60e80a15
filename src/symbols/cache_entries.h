/* What the build-id cache holds, whether dwell or perf put it there. */
#pragma once

#include "base/arena.h"
#include "base/error.h"
#include "base/vec.h"

struct cache_entry {
	const char *id;	  /* in hexadecimal */
	const char *path; /* that the file had, or a name such as "[vdso]" */
};

struct cache_entries {
	VEC(struct cache_entry) all; /* by id */
	struct arena arena;
};

void cache_entries_read(const char *root, struct cache_entries *entries);
void cache_entries_free(struct cache_entries *entries);
/* Removes its files and links. It follows no link out of the cache. */
struct error *cache_entry_remove(const char *root, const struct cache_entry *entry);
