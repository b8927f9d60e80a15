/* An annotation while it is made: first its rows, then their costs, then its jumps. */
#pragma once

#include "analysis/annotation/stack_steps.h"
#include "disassembly/disassembly.h"

/* Something that has costs: a row, a line or the function. */
struct cost_account {
	struct code_cost *costs; /* by column */
	struct cost_meter meter;
};

struct source_line_account {
	struct cost_account account;
	struct annotation_line line;
};

/* One for each of the listing's. */
struct drafted_instruction {
	uint32_t row;
	struct cost_account own;
	struct cost_account *run;	  /* its source row's; or NULL */
	struct source_line_account *line; /* or NULL */
	uint64_t callee_weight;
};

struct annotation_draft {
	struct session *session;
	const struct annotation_options *options;
	const struct tally *const *tallies;
	struct annotation *annotation;
	struct disassembly listing;
	struct drafted_instruction *instructions;
	struct cost_account whole;
	VEC(struct source_line_account *) lines;
};

static inline struct cost_account cost_account_new(struct annotation *annotation)
{
	return (struct cost_account){ arena_alloc(
		&annotation->arena, annotation->column_count * sizeof(struct code_cost)) };
}

void draft_add_rows(struct annotation_draft *draft);
void draft_charge(struct annotation_draft *draft);
void annotation_lay_out_jumps(struct annotation *annotation);
/* Replaces the sites' texts, and notes what is wrong with their files. */
void annotation_read_sources(struct annotation *annotation,
			     const struct annotation_options *options);
PRINTF_LIKE(2, 3) void annotation_note(struct annotation *annotation, const char *format, ...);
