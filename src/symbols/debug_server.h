/* Files from debuginfod servers: each asked for once, several at a time. Thread-safe. */
#pragma once

#include "base/reporter.h"
#include "symbols/binary.h"
#include "symbols/server_cache.h"

enum server_purpose {
	FOR_NAMES,
	FOR_DWARF,
	PURPOSE_COUNT
};

struct server_request {
	enum server_file kind;
	const struct build_id *id;
	const char *name; /* of the binary, for the user */
	enum server_purpose purpose;
};

/* Told once for each purpose, when waiting has come to take time. It must not block. */
struct delay_listener {
	void *self;
	void (*on_delay)(void *self, enum server_purpose purpose);
};

/* NULL if none may be asked, as when DEBUGINFOD_URLS is not set. Does no I/O. */
struct debug_servers *debug_servers_new(enum server_use use, const struct reporter *reporter,
					struct delay_listener listener);
/* Cancels what is under way. Takes NULL. */
void debug_servers_free(struct debug_servers *servers);

/* Yields the path of the copy, which lives as long as `servers`. A miss has the code ENOENT. */
struct error *debug_servers_fetch(struct debug_servers *servers,
				  const struct server_request *request, const char **path);
/* Likewise without waiting: the path, or NULL while the file is not here. */
const char *debug_servers_start(struct debug_servers *servers,
				const struct server_request *request);
