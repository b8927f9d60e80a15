/* libdebuginfod's cache, as debuginfod-client-config(7) lays it out, and dwell's notes in it. */
#pragma once

#include "base/build_id.h"
#include "base/memory.h"

enum server_file {
	SERVER_EXECUTABLE,
	SERVER_DEBUG_FILE,
};

enum {
	SILENCE_MEMORY_MINUTES = 10 /* as long as the library remembers a miss */
};

RETURNS_MEMORY char *server_cache_root(void);
/* Where the file is or would be. An empty one stands for a miss. */
RETURNS_MEMORY char *server_cache_path(const char *root, enum server_file kind,
				       const struct build_id *id);
void server_cache_create(const char *root);

/* Of the servers at `urls`, about the file at `path`, or about any file if that is "". */
void server_cache_note_silence(const char *root, const char *urls, const char *path);
bool server_cache_recalls_silence(const char *root, const char *urls, const char *path);
void server_cache_forget_silence(const char *root, const char *urls, const char *path);
