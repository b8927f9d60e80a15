/*
 * The annotation of one function: its instructions in address order, each run of them under the
 * source line that it came from, with what a profile charges to each. `self` is what ended at an
 * instruction. `under` is what ran or waited below it: in a callee, or in the kernel after a system
 * call or a fault. A stack counts once for a row however often it recurses through it.
 *
 * It knows nothing of terminals. Its texts are unescaped, and all live as long as it does.
 */
#pragma once

#include "analysis/profile/profile.h"
#include "symbols/source_lines.h"

#define NO_ROW UINT32_MAX

enum {
	MOST_JUMP_LANES = 8
};

struct code_cost {
	struct amount self, under;
	struct amount total; /* of the stacks that are in either, each once */
};

enum annotation_row_kind {
	ROW_INSTRUCTION,
	ROW_SOURCE,  /* the line of the instructions that follow */
	ROW_INLINED, /* the line that called site.function, which the compiler put here */
};

enum row_flow {
	FLOW_ONWARD,
	FLOW_JUMPS, /* perhaps on a condition */
	FLOW_CALLS,
	FLOW_RETURNS,
};

struct annotation_row {
	enum annotation_row_kind kind;
	uint32_t depth; /* how many inlined calls it lies within */
	/* One for each column. A source row has the sums of its instructions, an inlined one zeros.
	 */
	const struct code_cost *costs;
	/* An instruction's operands, or a line with its tabs expanded; "" if that cannot be read.
	 */
	const char *text;
	struct source_site site; /* an instruction's is its innermost; zeros if unknown */

	/* Of an instruction: */
	const char *mnemonic;
	uint64_t address; /* as the ELF file numbers it */
	uint64_t offset;  /* in the function */
	struct bytes bytes;
	enum row_flow flow;
	uint32_t target_row;	    /* where a jump lands in this function; or NO_ROW */
	uint64_t target_address;    /* of a direct jump or call, numbered as `address`; or 0 */
	uint32_t target_column;	    /* where that starts in `text` */
	uint64_t reference_address; /* of any other operand that is relative to it; or 0 */
	const char *target_name;    /* of either: "memcpy@plt", "main+0x1c"; or NULL */
	const struct frame
		*callee;     /* to annotate next; of an indirect call, its heaviest; or NULL */
	uint32_t jumps_here; /* how many jumps land on it */
	bool is_unknown;     /* the disassembler does not know it, so `text` is its bytes */
	bool is_doubtful;    /* it follows an unknown one, and may be misread */
};

/* Arrows that overlap have different lanes. Lane 0 is next to the code, and has the shortest. */
struct annotation_jump {
	uint32_t from, to; /* rows */
	uint32_t lane;	   /* MOST_JUMP_LANES if there was no room to draw it */
};

/* A source line, with all of its instructions wherever they lie. */
struct annotation_line {
	struct source_site site;
	const char *text;
	bool is_inlined;
	const struct code_cost *costs;
	uint32_t hottest_row; /* an instruction */
};

struct annotation {
	const struct frame *frame; /* any of the function's */
	const char *name;	   /* "0x1f40" for code that has none */
	size_t column_count;
	const struct code_cost *costs; /* the whole function's */
	VEC(struct annotation_row) rows;
	VEC(struct annotation_jump) jumps; /* in order of `from` */
	uint32_t lane_count;
	/* What is hottest goes by `total`, as the weight is of waits or `self` is next to nothing.
	 */
	bool ranks_by_total;
	VEC(struct annotation_line) lines; /* those with any cost, heaviest first */
	uint32_t hottest_row;		   /* an instruction */
	string_list notes; /* for the reader: a source that is missing or newer, and the like */
	struct arena arena;
};

struct annotation_options {
	bool is_intel;	       /* x86's syntax; else AT&T's */
	bool omits_source;     /* it then has only instructions among its rows */
	bool omits_text;       /* no source file is read, so lines have only their sites */
	const char *prefix;    /* for absolute paths of sources; or NULL */
	unsigned prefix_strip; /* how many of their folders to drop first */
};

/*
 * Annotates the function that holds `frame`, which for an inlined frame is its host. Each tally is
 * a column, and the first decides what is hottest. Their profile must keep frames, and for `under`
 * stacks. Fails, saying why, if the function's code cannot be had.
 */
struct error *annotation_new(struct session *session, const struct annotation_options *options,
			     const struct tally *const *tallies, size_t tally_count,
			     const struct frame *frame, struct annotation **annotation);
/* Takes NULL. */
void annotation_free(struct annotation *annotation);

/* An annotation's `ranks_by_total`, for a function that has this cost in the tally. */
bool code_ranks_by_total(const struct tally *tally, const struct code_cost *whole);

/* Interned: the address as the ELF file numbers it. */
const char *nameless_code_name(struct session *session, struct binary *binary, uint64_t start);

/* For scoped(). */
static inline void free_annotation(struct annotation **annotation)
{
	annotation_free(*annotation);
}
