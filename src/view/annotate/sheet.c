#include "view/annotate/sheet.h"

#include "base/text.h"
#include "view/annotate/arrows.h"
#include "view/annotate/words.h"
#include "view/report/title.h"
#include "view/report/words.h"

enum {
	SHARE_WIDTH = 8,
	PERIOD_WIDTH = 12,
	LINE_NUMBER_WIDTH = 5,
	RAW_BYTES_WIDTH = 24,
	PLACE_WIDTH = 24,
	USUAL_SUMMARY_LINES = 12,
};

/* Which part of a cost a figure is. */
enum cost_part {
	PART_SELF,
	PART_UNDER,
	PART_TOTAL,
};

/* Samples end somewhere, and perf's column says where. A wait is its callers' all along. */
static enum cost_part main_part(const struct annotation_sheet *sheet)
{
	return sheet->tallies[0]->weight->is_per_event ? PART_SELF : PART_TOTAL;
}

static struct amount part_of(const struct code_cost *cost, enum cost_part part)
{
	return part == PART_SELF ? cost->self : part == PART_UNDER ? cost->under : cost->total;
}

static double share_of(const struct annotation_sheet *sheet, const struct code_cost *costs,
		       size_t column, enum cost_part part)
{
	const struct code_cost *function = &sheet->annotation->costs[column];
	struct amount amount = part_of(&costs[column], part);
	struct amount whole = sheet->options->is_global ? sheet->tallies[column]->total
			      : part == PART_SELF	? function->self
							: function->total;

	return sheet->options->by_hits ? percent_of(amount.count, whole.count)
				       : percent_of(amount.weight, whole.weight);
}

static double greatest_share(const struct annotation_sheet *sheet, const struct code_cost *costs,
			     enum cost_part part)
{
	double greatest = 0;

	for (size_t i = 0; i < sheet->annotation->column_count; i++)
		greatest = MAX(greatest, share_of(sheet, costs, i, part));
	return greatest;
}

static void out_share(struct outbuf *out, double share)
{
	if (share > 0)
		out_printf(out, "%.2f", share);
	else
		out_text(out, "0.00");
}

static void out_figure(const struct annotation_sheet *sheet, const struct code_cost *costs,
		       size_t column, enum cost_part part)
{
	const struct report_options *report = &sheet->options->report;

	if (report->shows_periods)
		out_weight(sheet->out, part_of(&costs[column], part).weight,
			   sheet->tallies[column]->weight->unit);
	else if (report->shows_counts)
		out_unsigned(sheet->out, part_of(&costs[column], part).count);
	else
		out_share(sheet->out, share_of(sheet, costs, column, part));
}

static void end_cell(const struct annotation_sheet *sheet, size_t start, int width, double share)
{
	out_pad(sheet->out, start, width);
	if (sheet->has_colour)
		colour_share(sheet->out, start, share);
}

static int column_width(const struct annotation_sheet *sheet)
{
	return sheet->options->report.shows_periods ? PERIOD_WIDTH : SHARE_WIDTH;
}

static int columns_width(const struct annotation_sheet *sheet)
{
	return column_width(sheet) * (int)sheet->annotation->column_count;
}

static const char *column_heading(const struct annotation_sheet *sheet)
{
	const struct report_options *report = &sheet->options->report;

	return report->shows_periods ? "Period" : report->shows_counts ? "Samples" : "Percent";
}

static void out_columns(const struct annotation_sheet *sheet, const struct annotation_row *row)
{
	enum cost_part part = main_part(sheet);
	bool is_blank =
		row->kind != ROW_INSTRUCTION ||
		(sheet->options->is_compact && greatest_share(sheet, row->costs, part) == 0);

	if (is_blank)
		out_repeat(sheet->out, ' ', columns_width(sheet));
	for (size_t i = 0; !is_blank && i < sheet->annotation->column_count; i++) {
		size_t start = sheet->out->size;

		out_char(sheet->out, ' ');
		out_figure(sheet, row->costs, i, part);
		end_cell(sheet, start, column_width(sheet), share_of(sheet, row->costs, i, part));
	}
}

struct line_order {
	const struct annotation_sheet *sheet;
	enum cost_part part;
};

static int compare_lines(const void *first, const void *second, void *context)
{
	const struct annotation_line *a = first, *b = second;
	const struct line_order *order = context;

	return ORDER(share_of(order->sheet, b->costs, 0, order->part),
		     share_of(order->sheet, a->costs, 0, order->part))
		       ?: ORDER(a->hottest_row, b->hottest_row);
}

static void print_summary_line(const struct annotation_sheet *sheet,
			       const struct annotation_line *line, enum cost_part part)
{
	struct outbuf *out = sheet->out;
	const char *text = line->text + strspn(line->text, " ");
	size_t start;

	for (size_t i = 0; i < sheet->annotation->column_count; i++) {
		start = out->size;
		out_share(out, share_of(sheet, line->costs, i, part));
		end_cell(sheet, start, SHARE_WIDTH, share_of(sheet, line->costs, i, part));
	}
	out_char(out, ' ');
	start = out->size;
	out_source_place(out, &line->site, sheet->options->report.full_paths);
	if (*text || line->is_inlined) {
		out_pad(out, start, -PLACE_WIDTH);
		out_char(out, ' ');
		out_name(out, text);
	}
	if (line->is_inlined) {
		out_text(out, *text ? "  [in " : "[in ");
		out_name(out, line->site.function ?: "[unknown]");
		out_text(out, "(), inlined]");
	}
	out_char(out, '\n');
}

static void print_summary(const struct annotation_sheet *sheet, enum cost_part part)
{
	const struct annotation *annotation = sheet->annotation;
	/* What is small in the recording is not small in its function. */
	double least =
		greatest_share(sheet, annotation->costs, part == PART_SELF ? part : PART_TOTAL) *
		GREEN_ABOVE / 100;
	VEC(struct annotation_line) lines = { 0 };

	vec_each(line, &annotation->lines)
		if (greatest_share(sheet, line->costs, part) > least)
			vec_push(&lines, *line);
	if (!lines.count)
		return;
	vec_sort_with(&lines, compare_lines, (&(struct line_order){ sheet, part }));
	out_text(sheet->out,
		 part == PART_UNDER ? "\nUnder the calls of " : "\nSorted summary for file ");
	out_name(sheet->out, part == PART_UNDER ? annotation->name : annotation->frame->path);
	out_text(sheet->out, "\n----------------------------------------------\n\n");

	size_t shown = sheet->options->shows_lines ? lines.count
						   : MIN(lines.count, (size_t)USUAL_SUMMARY_LINES);

	for (size_t i = 0; i < shown; i++)
		print_summary_line(sheet, &lines.items[i], part);
	if (shown < lines.count)
		out_printf(sheet->out, "%*s and %zu more, which -l lists\n", SHARE_WIDTH, "",
			   lines.count - shown);
	vec_free(&lines);
}

static void print_summaries(const struct annotation_sheet *sheet)
{
	size_t start = sheet->out->size;
	const struct code_cost *whole = sheet->annotation->costs;
	/* Interrupts put a little under any function. */
	bool has_both = main_part(sheet) == PART_SELF &&
			percent_of(whole->under.weight, whole->total.weight) >= RED_FROM;

	if (has_both && sheet->annotation->ranks_by_total)
		print_summary(sheet, PART_UNDER);
	print_summary(sheet, main_part(sheet));
	if (has_both && !sheet->annotation->ranks_by_total)
		print_summary(sheet, PART_UNDER);
	if (sheet->out->size > start)
		out_char(sheet->out, '\n');
}

static void out_percent_type(const struct annotation_sheet *sheet)
{
	out_printf(sheet->out, "percent: %s %s", sheet->options->is_global ? "global" : "local",
		   sheet->options->by_hits ? "hits" : sheet->tallies[0]->weight_name);
}

static void print_heading(const struct annotation_sheet *sheet)
{
	const struct annotation *annotation = sheet->annotation;
	const struct tally *first = sheet->tallies[0];
	struct outbuf *out = sheet->out;
	size_t start = out->size;
	uint64_t samples = 0;

	for (size_t i = 0; i < annotation->column_count; i++)
		samples += part_of(&annotation->costs[i], main_part(sheet)).count;
	out_printf(out, " %-*s|\tSource code & Disassembly of ", columns_width(sheet),
		   column_heading(sheet));
	out_name(out, sheet->options->report.full_paths ? annotation->frame->path
							: annotation->frame->module);
	out_text(out, " for ");
	for (size_t i = 0; i < annotation->column_count; i++) {
		out_text(out, i ? ", " : "");
		out_name(out, first->event ? sheet->tallies[i]->event->name : first->weight_name);
	}
	out_printf(out, " (%" PRIu64 " samples, ", samples);
	out_percent_type(sheet);
	out_text(out, ")\n");
	out_repeat(out, '-', (ptrdiff_t)(out->size - start) + 6);
	out_char(out, '\n');
}

static void print_compact_heading(const struct annotation_sheet *sheet)
{
	const struct annotation *annotation = sheet->annotation;
	struct amount total = { 0 };
	struct outbuf *out = sheet->out;

	for (size_t i = 0; i < annotation->column_count; i++)
		amount_add(&total, part_of(&annotation->costs[i], main_part(sheet)));
	out_samples_title(out,
			  &(struct table_options){ .tallies = sheet->tallies,
						   .tally_count = annotation->column_count },
			  total.count);
	if (sheet->tallies[0]->event && sheet->tallies[0]->event->attr.freq)
		out_printf(out, ", %" PRIu64 " Hz",
			   (uint64_t)sheet->tallies[0]->event->attr.sample_freq);
	out_total_label(out, sheet->tallies[0], ", ");
	out_weight(out, total.weight, sheet->tallies[0]->weight->unit);
	out_text(out, ", [");
	out_percent_type(sheet);
	out_text(out, "]\n");
	out_name(out, annotation->name);
	out_text(out, "() ");
	out_name(out, annotation->frame->path);
	out_printf(out, "\n%s\n", column_heading(sheet));
}

static void start_plain_line(const struct annotation_sheet *sheet)
{
	out_repeat(sheet->out, ' ', columns_width(sheet));
	out_text(sheet->out, sheet->options->is_compact ? " " : " : ");
}

static void print_preamble(const struct annotation_sheet *sheet)
{
	const struct annotation *annotation = sheet->annotation;
	const struct annotation_row *any = &annotation->rows.items[annotation->hottest_row];
	struct outbuf *out = sheet->out;

	vec_each(note, &annotation->notes) {
		start_plain_line(sheet);
		out_text(out, "Note: ");
		out_name(out, *note);
		out_char(out, '\n');
	}
	if (main_part(sheet) == PART_TOTAL || annotation->costs->under.count) {
		start_plain_line(sheet);
		out_text(out, "With all that it calls: ");
		out_weight(out, annotation->costs->total.weight, sheet->tallies[0]->weight->unit);
		out_printf(out, " in %" PRIu64 " sample%s, %.2f%% of the recording\n",
			   annotation->costs->total.count, plural(annotation->costs->total.count),
			   percent_of(annotation->costs->total.weight,
				      sheet->tallies[0]->total.weight));
	}
	start_plain_line(sheet);
	out_printf(out, "%016" PRIx64 " <", any->address - any->offset);
	out_name(out, annotation->name);
	out_text(out, ">:\n");
}

static void out_raw_bytes(const struct annotation_sheet *sheet, const struct annotation_row *row)
{
	size_t start = sheet->out->size;

	for (size_t i = 0; i < row->bytes.size; i++) {
		out_hex_bytes(sheet->out, (struct bytes){ row->bytes.data + i, 1 });
		out_char(sheet->out, ' ');
	}
	out_pad(sheet->out, start, -RAW_BYTES_WIDTH);
}

static void out_comments(const struct annotation_sheet *sheet, const struct annotation_row *row)
{
	const struct report_options *report = &sheet->options->report;
	struct outbuf *out = sheet->out;

	if (sheet->options->shows_lines && row->site.line &&
	    greatest_share(sheet, row->costs, PART_TOTAL) > 0) {
		out_text(out, " // ");
		out_source_place(out, &row->site, report->full_paths);
	}
	if (main_part(sheet) != PART_SELF || greatest_share(sheet, row->costs, PART_UNDER) == 0)
		return;
	out_text(out, "  // under:");
	for (size_t i = 0; i < sheet->annotation->column_count; i++) {
		size_t start = out->size;

		out_char(out, ' ');
		out_figure(sheet, row->costs, i, PART_UNDER);
		out_text(out, report->shows_counts || report->shows_periods ? "" : "%");
		end_cell(sheet, start, 0, share_of(sheet, row->costs, i, PART_UNDER));
	}
}

static void out_source(const struct annotation_sheet *sheet, const struct annotation_row *row)
{
	size_t start = sheet->out->size;

	out_unsigned(sheet->out, row->site.line);
	out_char(sheet->out, ' ');
	out_pad(sheet->out, start, -LINE_NUMBER_WIDTH);
	out_source_row(sheet->out, row, sheet->options->report.full_paths);
}

static void out_full_row(const struct annotation_sheet *sheet, const struct annotation_row *row)
{
	struct outbuf *out = sheet->out;

	out_text(out, " : ");
	if (row->kind != ROW_INSTRUCTION) {
		out_source(sheet, row);
		return;
	}
	out_text(out, "  ");
	out_hex(out, row->address);
	out_text(out, ":   ");
	if (sheet->options->shows_bytes)
		out_raw_bytes(sheet, row);
	out_instruction(out, row);
	out_comments(sheet, row);
}

static const char *flow_mark(const struct annotation *annotation, const struct annotation_row *row)
{
	if (row->target_row != NO_ROW)
		return annotation->rows.items + row->target_row > row ? "↓ " : "↑ ";
	return row->flow == FLOW_RETURNS ? "← " : row->flow == FLOW_ONWARD ? "  " : "→ ";
}

static void out_compact_row(const struct annotation_sheet *sheet, const struct annotation_row *row,
			    const struct jump_arrows *arrows)
{
	const struct annotation *annotation = sheet->annotation;
	struct outbuf *out = sheet->out;
	size_t start = out->size;
	int digits = (67 - __builtin_clzll(vec_last(&annotation->rows).offset | 1)) / 4;

	if (row->jumps_here) {
		out_hex(out, row->offset);
		out_char(out, ':');
	}
	out_pad(out, start, digits + 2);
	out_char(out, ' ');
	out_jump_arrows(out, arrows, (uint32_t)(row - annotation->rows.items));
	if (row->kind != ROW_INSTRUCTION) {
		out_source(sheet, row);
		return;
	}
	out_text(out, flow_mark(annotation, row));
	if (sheet->options->shows_bytes)
		out_raw_bytes(sheet, row);
	out_short_instruction(out, annotation, row);
	out_comments(sheet, row);
}

void sheet_print(const struct annotation_sheet *sheet)
{
	scoped(jump_arrows_free) struct jump_arrows arrows = { 0 };

	print_summaries(sheet);
	if (sheet->tallies[0]->chosen_calls) {
		out_name(sheet->out, sheet->tallies[0]->chosen_calls);
		out_char(sheet->out, '\n');
	}
	if (sheet->options->is_compact) {
		arrows = jump_arrows_of(sheet->annotation);
		print_compact_heading(sheet);
	} else {
		print_heading(sheet);
	}
	print_preamble(sheet);
	vec_each(row, &sheet->annotation->rows) {
		out_columns(sheet, row);
		if (sheet->options->is_compact)
			out_compact_row(sheet, row, &arrows);
		else
			out_full_row(sheet, row);
		out_char(sheet->out, '\n');
	}
}
