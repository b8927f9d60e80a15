/* One request to the servers in DEBUGINFOD_URLS, through libdebuginfod. */
#pragma once

#include "base/error.h"
#include "symbols/server_cache.h"

struct download_watcher {
	void *self;
	/* Called at least once a second, with the bytes so far. Returning false cancels. */
	bool (*goes_on)(void *self, uint64_t bytes);
};

/* Yields the path of the copy in the library's cache. A miss has the code ENOENT. */
struct error *download(enum server_file kind, const struct build_id *id,
		       struct download_watcher *watcher, char **path);
