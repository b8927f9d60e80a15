/* Files from debuginfod servers, which are asked only if DEBUGINFOD_URLS is set. */
#pragma once

#include "base/build_id.h"
#include "base/error.h"

enum server_file {
	SERVER_EXECUTABLE,
	SERVER_DEBUG_FILE,
};

bool debug_servers_are_set(void);
/* Yields the path of the copy in the client's cache, which the caller frees. */
struct error *debug_server_fetch(enum server_file kind, const struct build_id *id, char **path);
