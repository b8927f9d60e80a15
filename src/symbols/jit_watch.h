/*
 * A running process's JIT code, by files that are still being written. It holds them open, so they
 * outlast a container. It is apart from the binary's own symbols. For one thread at a time.
 */
#pragma once

#include "symbols/binary.h"

struct jit_watch;

/* Reads nothing yet. */
struct jit_watch *jit_watch_new(struct binary *binary);
void jit_watch_free(struct jit_watch *watch);
/* When the process first mapped such code; 0 if that was before the recording. */
uint64_t jit_watch_start(const struct jit_watch *watch);
/*
 * Reads the files afresh, unless they are as they were and this is not the last look. True if it
 * did: earlier symbols are gone.
 */
bool jit_watch_reread(struct jit_watch *watch, bool is_last);
const struct symbol *jit_watch_symbol(const struct jit_watch *watch, uint64_t address,
				      uint64_t time);
