/* Packs the files that name a recording's code, so that it reads the same on another machine. */
#pragma once

#include "base/error.h"
#include "model/session.h"

struct archive_options {
	const char *path;
	const char *recording;	  /* its path, to pack it too; or NULL */
	const char *excluded_ids; /* text that has the build ids of files to leave out */
};

/* Runs the session, and writes a .tar.zst that unpacks to a folder for --symfs. */
struct error *archive_write(struct session *session, const struct archive_options *options,
			    size_t *file_count);
