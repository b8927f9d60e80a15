/* Which function lay at an address at a time, when code is loaded over code. */
#pragma once

#include "base/arena.h"
#include "base/vec.h"
#include "symbols/binary.h"

/* A function as a jitdump's load record gives it, with the records that led up to that. */
struct jit_body {
	const uint8_t *bytes; /* in the dump; NULL if it left them out */
	uint64_t address, size, index;
	/* These lie in the dump too, and may be empty. */
	struct bytes lines;		  /* a count and its entries; see jit_lines.h */
	struct bytes frames, frame_index; /* .eh_frame and .eh_frame_hdr */
	bool has_room_for_frames;	  /* no other code lies where they would follow this */
};

struct jit_load {
	struct symbol symbol; /* with no name if the range was vacated */
	uint64_t time;
	size_t order;		     /* set by the table */
	const struct jit_body *body; /* or NULL */
};

/* The functions among a node's loads. */
struct jit_summary {
	const struct symbol *first;
	bool is_mixed;
};

/* All zeros is an empty table. Once finished, it is only read. */
struct jit_table {
	VEC(struct jit_load) loads;
	struct arena names;
	uint32_t machine; /* as ELF numbers it */
	bool swap, is_from_v8, has_unwind_tables;
	/* A segment tree over the gaps between bounds. Each node lists its loads, oldest first. */
	VEC(uint64_t) bounds;
	size_t *node_starts;
	uint32_t *node_loads;
	struct jit_summary *summaries;
};

static inline bool jit_table_is_32_bit(const struct jit_table *table)
{
	return table->machine == EM_386 || table->machine == EM_ARM;
}

/* The names and the body are borrowed. An empty or wrapping range is dropped. */
void jit_table_add(struct jit_table *table, uint64_t start, uint64_t size, uint64_t time,
		   const char *mangled, const char *name, const struct jit_body *body);
void jit_table_finish(struct jit_table *table);
/* The last load over the address that is not after `time`, or NULL. */
const struct jit_load *jit_table_at_time(const struct jit_table *table, uint64_t address,
					 uint64_t time);
/* Walks back through the loads over the address, from NULL to NULL. */
const struct jit_load *jit_table_before(const struct jit_table *table, uint64_t address,
					const struct jit_load *later);
/* For when times cannot be compared: the one function that ever lay there, or NULL. */
const struct symbol *jit_table_sole_symbol(const struct jit_table *table, uint64_t address);
void jit_table_free(struct jit_table *table);
