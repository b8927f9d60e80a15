/* Puts each instruction under its source line, and that under the inlined calls that lead to it. */
#include "analysis/annotation/draft.h"
#include "model/frames.h"
#include "symbols/go_symbols.h"

struct row_maker {
	struct annotation_draft *draft;
	struct annotation *annotation;
	struct hashset lines;
	struct source_sites shown; /* by the last source rows */
	struct cost_account *run;
	const struct code_cost *no_costs;
	bool has_lines;
};

static const char *copy_text(struct annotation *annotation, const char *text)
{
	return arena_string(&annotation->arena, text, strlen(text));
}

static bool are_same_text(const char *a, const char *b)
{
	return a == b || (a && b && !strcmp(a, b));
}

static bool are_same_line(const struct source_site *a, const struct source_site *b)
{
	return a->line == b->line && are_same_text(a->file, b->file);
}

static bool is_of_site(const void *account, const void *site)
{
	return are_same_line(&((const struct source_line_account *)account)->line.site, site);
}

static struct source_line_account *line_account(struct row_maker *maker, struct source_sites sites)
{
	const struct source_site *site = sites.items;
	uint64_t hash = hash_mix(0, site->line);
	struct source_line_account *line = hashset_find(&maker->lines, hash, is_of_site, site);

	if (line)
		return line;
	line = arena_alloc(&maker->annotation->arena, sizeof(*line));
	line->account = cost_account_new(maker->annotation);
	line->line =
		(struct annotation_line){ *site, "", sites.count > 1, line->account.costs, NO_ROW };
	hashset_add(&maker->lines, hash, line);
	vec_push(&maker->draft->lines, line);
	return line;
}

/* The line at a depth, with the function that it calls or, for the innermost, is in. */
static struct source_site site_at(struct source_sites sites, size_t depth)
{
	size_t at = sites.count - 1 - depth;
	struct source_site site = sites.items[at];

	if (at)
		site.function = sites.items[at - 1].function ?: "[unknown]";
	return site;
}

static bool is_shown(const struct row_maker *maker, struct source_sites sites, size_t depth)
{
	if (depth >= maker->shown.count ||
	    (depth + 1 == maker->shown.count) != (depth + 1 == sites.count))
		return false;

	struct source_site old = site_at(maker->shown, depth), new = site_at(sites, depth);

	return are_same_line(&old, &new) && are_same_text(old.function, new.function);
}

static void add_source_rows(struct row_maker *maker, struct source_sites sites)
{
	struct annotation *annotation = maker->annotation;
	uint32_t depth = 0;

	while (depth < sites.count && is_shown(maker, sites, depth))
		depth++;
	for (; depth < sites.count; depth++) {
		bool is_call = depth + 1 < sites.count;

		if (!is_call) {
			maker->run = arena_alloc(&annotation->arena, sizeof(*maker->run));
			*maker->run = cost_account_new(annotation);
		}
		vec_push(&annotation->rows,
			 (struct annotation_row){ is_call ? ROW_INLINED : ROW_SOURCE, depth,
						  is_call ? maker->no_costs : maker->run->costs, "",
						  site_at(sites, depth), .target_row = NO_ROW });
	}
	maker->shown = sites;
}

static enum row_flow flow_of(enum instruction_kind kind)
{
	switch (kind) {
	case INSTRUCTION_CALL:
		return FLOW_CALLS;
	case INSTRUCTION_JUMP:
	case INSTRUCTION_CONDITIONAL_JUMP:
		return FLOW_JUMPS;
	case INSTRUCTION_RETURN:
		return FLOW_RETURNS;
	default:
		return FLOW_ONWARD;
	}
}

static void describe_target(struct row_maker *maker, const struct instruction *instruction,
			    struct annotation_row *row)
{
	const struct disassembly *listing = &maker->draft->listing;
	bool is_inside =
		instruction->target >= listing->start && instruction->target < listing->end;

	if (instruction->has_reference)
		row->reference_address = instruction->reference + listing->link_bias;
	if (instruction->has_target) {
		row->target_address = instruction->target + listing->link_bias;
		row->target_column = instruction->target_column;
		if (!is_inside || row->flow == FLOW_CALLS)
			row->callee = frame_beside(maker->annotation->frame, instruction->target);
	}
	if (instruction->name && instruction->name_offset) {
		autofree char *name =
			xasprintf("%s+%#" PRIx64, instruction->name, instruction->name_offset);

		row->target_name = copy_text(maker->annotation, name);
	} else {
		row->target_name = instruction->name;
	}
}

static void add_instruction(struct row_maker *maker, const struct instruction *instruction,
			    struct drafted_instruction *drafted)
{
	struct annotation_draft *draft = maker->draft;
	struct annotation *annotation = maker->annotation;
	struct source_sites sites =
		maker->has_lines
			? frame_sources(frame_beside(annotation->frame, instruction->address))
			: (struct source_sites){ 0 };
	bool has_line = sites.count && sites.items->file && sites.items->line;

	if (has_line && !draft->options->omits_source)
		add_source_rows(maker, sites);
	*drafted = (struct drafted_instruction){ (uint32_t)annotation->rows.count,
						 cost_account_new(annotation), maker->run,
						 has_line ? line_account(maker, sites) : NULL };

	struct annotation_row row = {
		.kind = ROW_INSTRUCTION,
		.depth = sites.count ? (uint32_t)sites.count - 1 : 0,
		.costs = drafted->own.costs,
		.text = instruction->operands,
		.site = has_line ? *sites.items : (struct source_site){ 0 },
		.mnemonic = instruction->mnemonic,
		.address = instruction->address + draft->listing.link_bias,
		.offset = instruction->address - draft->listing.start,
		.bytes = { instruction->bytes, instruction->size },
		.flow = flow_of(instruction->kind),
		.target_row = NO_ROW,
		.is_unknown = instruction->kind == INSTRUCTION_UNKNOWN,
		.is_doubtful = instruction->is_uncertain,
	};

	describe_target(maker, instruction, &row);
	vec_push(&annotation->rows, row);
}

static void join_jumps(struct annotation_draft *draft)
{
	const struct disassembly *listing = &draft->listing;
	struct annotation_row *rows = draft->annotation->rows.items;

	for (size_t i = 0; i < listing->instructions.count; i++) {
		const struct instruction *jump = &listing->instructions.items[i];
		uint32_t from = draft->instructions[i].row;
		const struct instruction *target = rows[from].flow == FLOW_JUMPS && jump->has_target
							   ? disassembly_find(listing, jump->target)
							   : NULL;

		if (!target)
			continue;
		rows[from].target_row =
			draft->instructions[target - listing->instructions.items].row;
		rows[rows[from].target_row].jumps_here++;
		vec_push(&draft->annotation->jumps,
			 (struct annotation_jump){ from, rows[from].target_row });
	}
}

void draft_add_rows(struct annotation_draft *draft)
{
	struct row_maker maker = { draft, draft->annotation,
				   .no_costs = cost_account_new(draft->annotation).costs };
	size_t count = draft->listing.instructions.count;
	struct elf_handle handle;

	maker.has_lines = binary_open_elf(draft->annotation->frame->binary, ELF_DEBUG, &handle);
	if (maker.has_lines)
		elf_handle_close(&handle);
	else
		maker.has_lines = binary_is_go(draft->annotation->frame->binary);
	draft->instructions = xcalloc(count, sizeof(*draft->instructions));
	for (size_t i = 0; i < count; i++)
		add_instruction(&maker, &draft->listing.instructions.items[i],
				&draft->instructions[i]);
	hashset_free(&maker.lines);
	join_jumps(draft);
}
