/*
 * The table of functions that Go's runtime reads, .gopclntab, as Go 1.16 and later write it. No
 * stripping removes it. It is read where it lies in the file, which may be damaged or hostile, and
 * must stay open. Addresses are those of the link. An open table does not change.
 */
#pragma once

#include "symbols/elf_file.h"

/* Named for the first release that wrote each. */
enum go_layout {
	GO_1_16,
	GO_1_18,
	GO_1_20,
};

struct go_table {
	enum go_layout layout;
	bool swap;
	uint8_t word_size, instruction_unit;
	size_t function_count;
	struct bytes names, unit_files, paths, runs, functions;
	uint64_t text_base,
		data_base; /* of offsets, from Go 1.18 on; the second may be unknown: 0 */
	struct bytes image;
	segment_list segments;
	struct bytes relocations; /* of the loader, with addends */
};

enum go_function_flag {
	GO_STARTS_STACK = 1,
	GO_WRITES_SP = 2, /* by more than its frame sizes tell */
};

struct go_function {
	uint64_t start, end;
	const char *name;
	uint8_t flags; /* none before Go 1.17 */
	/* Where its runs are, or 0. */
	uint32_t frame_sizes, files, lines, inlined_calls;
	uint32_t unit;
	const uint8_t *inline_tree; /* the field that locates it, or NULL */
};

/* A stretch of a function's code over which some value is the same. */
struct go_run {
	uint64_t end;
	int32_t value;
};

struct go_inlined_call {
	const char *callee;
	uint64_t site; /* an address whose line is that of the call */
};

/* The section that holds the table. False if the file has no Go code. */
bool go_table_section(Elf *elf, struct elf_section *found);
/* False if the file has no table that can be read; closing it is then optional. */
bool go_table_open(struct go_table *table, Elf *elf);
void go_table_close(struct go_table *table);

/* Over the file from that address on; empty if no segment holds it. */
struct cursor go_bytes_at(const struct go_table *table, uint64_t address);

bool go_function_at(const struct go_table *table, size_t index, struct go_function *function);
bool go_function_find(const struct go_table *table, uint64_t address, struct go_function *function);
/* `runs` is a field of the function. */
bool go_run_find(const struct go_table *table, const struct go_function *function, uint32_t runs,
		 uint64_t address, struct go_run *run);
/* These take the value of a run: of `files`, and of `inlined_calls`. NULL or false if unknown. */
const char *go_file_path(const struct go_table *table, const struct go_function *function,
			 int32_t number);
bool go_inlined_call_at(const struct go_table *table, const struct go_function *function,
			int32_t number, struct go_inlined_call *call);
