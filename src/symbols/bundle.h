/* The files that have named a recording's code, laid out as a folder for --symfs. */
#pragma once

#include "base/outbuf.h"
#include "base/reporter.h"
#include "base/vec.h"
#include "symbols/binary.h"

struct bundle_file {
	char *name;	      /* relative, with no ".." */
	struct bytes content; /* valid while both the bundle and the binaries are */
};

struct bundle {
	VEC(struct bundle_file) files; /* by name, each once */
	struct outbuf kallsyms;
	VEC(struct split_files *) split; /* which hold the bytes of .dwo and .dwp files */
};

/* Gathers the files of each binary that has been asked about, with their debug files.
 * No other thread may be using the binaries. */
void bundle_gather(struct bundle *bundle, struct binaries *binaries,
		   const struct reporter *reporter);
void bundle_free(struct bundle *bundle);
