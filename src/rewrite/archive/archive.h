/* Packs the files that name a recording's code, so that it reads the same on another machine. */
#pragma once

#include "base/error.h"
#include "model/session.h"

/* Runs the session, and writes a .tar.zst that unpacks to a folder for --symfs. */
struct error *archive_write(struct session *session, const char *path, size_t *file_count);
