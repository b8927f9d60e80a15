/*
 * The variables of programs and libraries, .bss included, by the addresses that they were linked
 * at. A file's symbols are read when an address first falls in its writable segments.
 */
#pragma once

#include "base/hash.h"
#include "symbols/binary.h"

/* All zeros is an empty one. For one thread at a time. Its symbols live as long as it does. */
struct data_symbols {
	struct intmap by_binary;
};

struct variable_place {
	const struct symbol *symbol; /* NULL if no variable is known to lie there */
	uint64_t offset;
};

/*
 * What the loader added to the binary's addresses, from a map of `start` to `end` at this offset in
 * the file. False unless the file is at hand and the map holds its code.
 */
bool data_symbols_bias(struct data_symbols *symbols, struct binary *binary, uint64_t start,
		       uint64_t end, uint64_t offset, uint64_t *bias);
struct variable_place data_symbols_find(struct data_symbols *symbols, struct binary *binary,
					uint64_t link_address);
void data_symbols_free(struct data_symbols *symbols);
