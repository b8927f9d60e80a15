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
