/* Opens what a recording is stored in: a file, a directory or a pipe. */
#pragma once

#include "format/scanner.h"

/*
 * Gives the scanner its sources, and its header whatever lies outside the records. `owned_fd` is
 * set to a descriptor to close when reading is over, or -1.
 */
struct error *sources_open(struct scanner *scanner, const struct recording_options *options,
			   int *owned_fd);
