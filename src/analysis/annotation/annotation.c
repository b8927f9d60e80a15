#include <limits.h>
#include <stdarg.h>
#include <stdio.h>

#include "analysis/annotation/draft.h"
#include "base/compare.h"
#include "base/text.h"
#include "model/frames.h"

enum {
	NEGLIGIBLE_SELF = 20 /* one part in this many */
};

void annotation_note(struct annotation *annotation, const char *format, ...)
{
	char note[2 * PATH_MAX];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(note, sizeof(note), format, arguments);
	va_end(arguments);
	vec_push(&annotation->notes, arena_string(&annotation->arena, note, strlen(note)));
}

static struct error *read_listing(struct annotation_draft *draft)
{
	const struct frame *frame = draft->annotation->frame;
	VEC(uint64_t) sampled = { 0 };

	for (size_t i = 0; i < draft->annotation->column_count; i++)
		vec_each(entry, &draft->tallies[i]->entries)
			if ((*entry)->frame && frames_share_function(frame, (*entry)->frame))
				vec_push(&sampled, (*entry)->frame->address);
	vec_sort_distinct(&sampled, compare_u64);

	struct error *error = disassembly_read(
		&(struct disassembly_request){ frame->binary, frame->symbol, frame->address,
					       draft->options->is_intel ? SYNTAX_INTEL : SYNTAX_ATT,
					       sampled.items, sampled.count },
		&draft->listing);

	vec_free(&sampled);
	if (!error && !draft->listing.instructions.count)
		return error_new("it has no instructions");
	return error;
}

static int compare_heat(const struct annotation *annotation, const struct code_cost *a,
			const struct code_cost *b)
{
	return (annotation->ranks_by_total ? 0 : ORDER(b->self.weight, a->self.weight))
		       ?: ORDER(b->total.weight, a->total.weight);
}

static int compare_lines(const void *first, const void *second, void *annotation)
{
	const struct annotation_line *a = first, *b = second;

	return compare_heat(annotation, a->costs, b->costs)
		       ?: ORDER(a->hottest_row, b->hottest_row);
}

static void keep_hotter(const struct annotation *annotation, uint32_t *hottest, uint32_t row)
{
	const struct annotation_row *rows = annotation->rows.items;

	if (*hottest == NO_ROW ||
	    compare_heat(annotation, rows[row].costs, rows[*hottest].costs) < 0)
		*hottest = row;
}

bool code_ranks_by_total(const struct tally *tally, const struct code_cost *whole)
{
	return !tally->weight->is_per_event ||
	       whole->self.weight < whole->total.weight / NEGLIGIBLE_SELF;
}

static void find_hottest(struct annotation_draft *draft)
{
	struct annotation *annotation = draft->annotation;

	annotation->ranks_by_total = code_ranks_by_total(draft->tallies[0], annotation->costs);
	for (size_t i = 0; i < draft->listing.instructions.count; i++) {
		const struct drafted_instruction *drafted = &draft->instructions[i];

		keep_hotter(annotation, &annotation->hottest_row, drafted->row);
		if (drafted->line)
			keep_hotter(annotation, &drafted->line->line.hottest_row, drafted->row);
	}
	vec_each(line, &draft->lines)
		if ((*line)->account.meter.total_visit)
			vec_push(&annotation->lines, (*line)->line);
	vec_sort_with(&annotation->lines, compare_lines, annotation);
}

static void note_listing(const struct annotation_draft *draft)
{
	const struct disassembly *listing = &draft->listing;
	struct annotation *annotation = draft->annotation;

	if (listing->unknown_count)
		annotation_note(annotation,
				"the disassembler does not know %zu instruction%s, shown as bytes",
				listing->unknown_count, plural(listing->unknown_count));
	if (listing->uncertain_count)
		annotation_note(annotation,
				"%zu instruction%s after bytes of unknown length may be misread",
				listing->uncertain_count, plural(listing->uncertain_count));
	if (!draft->lines.count && !draft->options->omits_source)
		annotation_note(annotation, "%s has no source lines for it%s",
				annotation->frame->module,
				annotation->frame->binary->identity.kind == BINARY_FILE
					? ": build it with -g, or install its debug information"
					: "");
}

const char *nameless_code_name(struct session *session, struct binary *binary, uint64_t start)
{
	autofree char *name = xasprintf("%#" PRIx64, binary_link_address(binary, start));

	return strpool_add(session->strings, name);
}

static void complete(struct annotation_draft *draft)
{
	struct annotation *annotation = draft->annotation;

	if (!annotation->name)
		annotation->name = nameless_code_name(draft->session, annotation->frame->binary,
						      draft->listing.start);
	draft->whole = cost_account_new(annotation);
	annotation->costs = draft->whole.costs;
	draft_add_rows(draft);
	draft_charge(draft);
	annotation_lay_out_jumps(annotation);
	find_hottest(draft);
	note_listing(draft);
	if (draft->lines.count && !draft->options->omits_source && !draft->options->omits_text)
		annotation_read_sources(annotation, draft->options);
}

static void draft_free(struct annotation_draft *draft)
{
	annotation_free(draft->annotation);
	disassembly_free(&draft->listing);
	free(draft->instructions);
	vec_free(&draft->lines);
}

struct error *annotation_new(struct session *session, const struct annotation_options *options,
			     const struct tally *const *tallies, size_t tally_count,
			     const struct frame *frame, struct annotation **annotation)
{
	if (!frame->binary && frame->function)
		return error_new("cannot annotate %s: the recording has no address for it",
				 frame->function);
	if (!frame->binary)
		return error_new("cannot annotate %#" PRIx64 ": it is in no mapping",
				 frame->address);

	const struct annotation blank = {
		.frame = frame->is_inlined ? frame_beside(frame, frame->address) : frame,
		.name = frame->symbol ? frame->symbol->name : NULL,
		.column_count = tally_count,
		.hottest_row = NO_ROW,
	};
	scoped(draft_free) struct annotation_draft draft = { session, options, tallies,
							     xmemdup(&blank, sizeof(blank)) };
	struct error *error = read_listing(&draft);

	if (error)
		return error_wrap(error, "cannot annotate %s", blank.name ?: frame->module);
	/* The rows point at the listing's texts and bytes. */
	draft.annotation->arena = draft.listing.arena;
	draft.listing.arena = (struct arena){ 0 };
	complete(&draft);
	*annotation = draft.annotation;
	draft.annotation = NULL;
	return NULL;
}

void annotation_free(struct annotation *annotation)
{
	if (!annotation)
		return;
	vec_free(&annotation->rows);
	vec_free(&annotation->jumps);
	vec_free(&annotation->lines);
	vec_free(&annotation->notes);
	arena_free(&annotation->arena);
	free(annotation);
}
