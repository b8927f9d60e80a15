/* The code that one process compiled as it ran, from its jitdumps and its perf map. */
#pragma once

#include "symbols/binary_state.h"

/* Called with each file that was read, and its path on the recorded machine. */
typedef void jit_file_visitor(void *self, const char *recorded_path, struct bytes content);

struct jit *jit_new(void);
void jit_free(struct jit *jit);
/* These two run under the binary's lock. */
void load_jit(struct binary_state *state);
void jit_each_file(const struct jit *jit, jit_file_visitor *visit, void *self);
/* After a load, with no lock. */
const struct symbol *jit_symbol(const struct jit *jit, uint64_t address, uint64_t time);

struct jit_code {
	struct bytes bytes;
	uint64_t first_address; /* that they were written for, before any move */
	uint64_t time;		/* when they came to the symbol's address */
	uint32_t machine;
};

/* Likewise. The symbol may be one that the recording carries. */
struct error *jit_code_of(const struct jit *jit, const struct symbol *symbol,
			  struct jit_code *code);
