#include "view/page/code_listing.h"

#include "view/annotate/words.h"
#include "view/page/document.h"
#include "view/page/slices.h"

enum {
	NEGLIGIBLE_PART = 500, /* less than one part in this many of a long function */
	NEIGHBOURS = 3,	       /* on each side of an instruction that has weight */
};

struct listing_writer {
	struct outbuf *out;
	const struct annotation *annotation;
	const code_profiles *profiles;
	bool is_whole;
	struct outbuf words; /* escaped, for the next string */
	/* The source rows that the next instruction lies under, and how many were just written. */
	VEC(const struct annotation_row *) headings;
	size_t written_headings;
};

static void writer_free(struct listing_writer *writer)
{
	outbuf_free(&writer->words);
	vec_free(&writer->headings);
}

static struct code_cost cost_in(const struct code_profile *profile, const struct code_cost *costs)
{
	struct code_cost cost = costs[profile->column];

	cost.self.weight = amount_by(cost.self, profile->counts_spans);
	cost.under.weight = amount_by(cost.under, profile->counts_spans);
	cost.total.weight = amount_by(cost.total, profile->counts_spans);
	return cost;
}

static bool is_notable(const struct listing_writer *writer, const struct code_cost *costs)
{
	vec_each(profile, writer->profiles) {
		struct code_cost part = cost_in(profile, costs);
		struct code_cost whole = cost_in(profile, writer->annotation->costs);

		if (part.self.weight > whole.self.weight / NEGLIGIBLE_PART ||
		    part.total.weight > whole.total.weight / NEGLIGIBLE_PART)
			return true;
	}
	return false;
}

static void out_costs(const struct listing_writer *writer, const struct code_cost *costs)
{
	struct outbuf *out = writer->out;

	out_char(out, '[');
	for (size_t i = 0; i < writer->profiles->count; i++) {
		struct code_cost cost = cost_in(&writer->profiles->items[i], costs);

		if (!cost.total.weight)
			continue;
		out_comma(out);
		out_printf(out, "[%zu,%" PRIu64 ",%" PRIu64 ",%" PRIu64 "]", i, cost.self.weight,
			   cost.under.weight, cost.total.weight);
	}
	out_char(out, ']');
}

static void flush_words(struct listing_writer *writer)
{
	out_comma(writer->out);
	out_json_text(writer->out, outbuf_string(&writer->words));
	writer->words.size = 0;
}

/* Its place, its text, and the name of the inlined function or "". */
static void out_site(struct listing_writer *writer, const struct source_site *site,
		     const char *text, bool names_function)
{
	out_source_place(&writer->words, site, false);
	flush_words(writer);
	out_source_text(&writer->words, text);
	flush_words(writer);
	out_name(&writer->words, names_function ? site->function ?: "[unknown]" : "");
	flush_words(writer);
}

static void out_lines(struct listing_writer *writer)
{
	struct outbuf *out = writer->out;

	open_member(out, "lines", '[');
	vec_each(line, &writer->annotation->lines) {
		if (!writer->is_whole && !is_notable(writer, line->costs))
			continue;
		out_comma(out);
		out_char(out, '[');
		out_site(writer, &line->site, line->text, line->is_inlined);
		out_char(out, ',');
		out_costs(writer, line->costs);
		out_char(out, ']');
	}
	out_char(out, ']');
}

static void out_instruction_row(struct listing_writer *writer, const struct annotation_row *row)
{
	struct outbuf *out = writer->out;

	for (; writer->written_headings < writer->headings.count; writer->written_headings++) {
		const struct annotation_row *heading =
			writer->headings.items[writer->written_headings];

		out_comma(out);
		out_printf(out, "[\"s\",%" PRIu32, heading->depth);
		out_site(writer, &heading->site, heading->text, heading->kind == ROW_INLINED);
		out_char(out, ']');
	}
	out_comma(out);
	out_printf(out, "[\"i\",%" PRIu64, row->offset);
	out_short_instruction(&writer->words, writer->annotation, row);
	flush_words(writer);
	out_char(out, ',');
	out_costs(writer, row->costs);
	out_char(out, ']');
}

static void out_gap(struct listing_writer *writer, size_t length)
{
	if (!length)
		return;
	out_comma(writer->out);
	out_printf(writer->out, "[\"g\",%zu]", length);
	writer->written_headings = 0;
}

/* By each instruction's place among the instructions. */
static bool *choose_instructions(const struct listing_writer *writer)
{
	bool *is_kept = xcalloc(writer->annotation->rows.count + NEIGHBOURS, sizeof(*is_kept));
	size_t at = 0;

	vec_each(row, &writer->annotation->rows) {
		if (row->kind != ROW_INSTRUCTION)
			continue;
		if (writer->is_whole || is_notable(writer, row->costs))
			for (size_t i = at - MIN(at, (size_t)NEIGHBOURS); i <= at + NEIGHBOURS; i++)
				is_kept[i] = true;
		at++;
	}
	return is_kept;
}

static void out_rows(struct listing_writer *writer)
{
	autofree bool *is_kept = choose_instructions(writer);
	size_t at = 0, skipped = 0;

	open_member(writer->out, "rows", '[');
	vec_each(row, &writer->annotation->rows) {
		if (row->kind != ROW_INSTRUCTION) {
			writer->headings.count = MIN(writer->headings.count, (size_t)row->depth);
			writer->written_headings =
				MIN(writer->written_headings, writer->headings.count);
			vec_push(&writer->headings, row);
		} else if (is_kept[at++]) {
			out_gap(writer, skipped);
			skipped = 0;
			out_instruction_row(writer, row);
		} else {
			skipped++;
		}
	}
	out_gap(writer, skipped);
	out_char(writer->out, ']');
}

void out_code_listing(struct outbuf *out, const struct annotation *annotation,
		      const code_profiles *profiles, size_t most_whole)
{
	scoped(writer_free) struct listing_writer writer = { out, annotation, profiles,
							     annotation->rows.count <= most_whole };

	out_label_member(out, "name", annotation->name);
	out_label_member(out, "file", annotation->frame->module);
	open_member(out, "notes", '[');
	vec_each(note, &annotation->notes) {
		out_comma(out);
		out_label(out, *note);
	}
	out_char(out, ']');
	open_member(out, "ranksByTotal", '[');
	vec_each(profile, profiles) {
		struct code_cost whole = cost_in(profile, annotation->costs);

		out_comma(out);
		out_unsigned(out, code_ranks_by_total(profile->tally, &whole));
	}
	out_char(out, ']');
	out_key(out, "costs");
	out_costs(&writer, annotation->costs);
	out_lines(&writer);
	out_rows(&writer);
}
