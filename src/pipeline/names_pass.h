/*
 * Takes in the names that a recording carries. Most come before the samples that need them. But a
 * runtime may tell of its JIT code late, so a file that has such names is read through for them.
 */
#pragma once

#include "format/recording.h"
#include "symbols/binary.h"

struct names_pass {
	struct binaries *binaries;
	struct recording_options input; /* to open the recording again */
	bool may_read_ahead;		/* it is a file, and that has not been done */
	bool opens_with_names;
};

/* Passes over any other record. */
void names_pass_see(struct names_pass *pass, const struct record *record);
/* Before the pass. If so, the kernel need not be asked for its list, which it is slow to give. */
bool names_pass_expects_names(struct names_pass *pass, const struct header *header);
