/* Where a jump ends, also one that the loader completes: through the PLT or a slot of the GOT. */
#pragma once

#include "analysis/sites/scope_files.h"
#include "disassembly/disassembly.h"

struct code_place {
	struct probed_file *file;
	uint64_t offset;
};

/* All zeros is an empty one. */
struct jump_ends {
	VEC(struct code_place)
	places;	      /* none if unknown; several if many files export the symbol */
	char *symbol; /* that the loader looks up, or NULL */
};

void jump_ends_find(struct scope_files *files, struct probed_file *file,
		    const struct disassembly *code, const struct instruction *jump,
		    struct jump_ends *ends);
void jump_ends_free(struct jump_ends *ends);
