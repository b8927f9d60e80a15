#include "view/diff/grid.h"

#include <math.h>

#include "view/report/elision.h"
#include "view/report/layout.h"
#include "view/report/words.h"

enum content {
	SHOWS_SHARE,
	SHOWS_WEIGHT, /* with its unit */
	SHOWS_PERIOD,
	SHOWS_DELTA,
	SHOWS_VALUE, /* of any other computation */
	SHOWS_FORMULA,
	SHOWS_KEY,
};

static const size_t least_widths[] = {
	[SHOWS_SHARE] = 8,  [SHOWS_WEIGHT] = 12,  [SHOWS_PERIOD] = 14, [SHOWS_DELTA] = 7,
	[SHOWS_VALUE] = 14, [SHOWS_FORMULA] = 70, [SHOWS_KEY] = 0,
};

struct diff_column {
	enum content content;
	size_t index; /* of the recording, or of the key */
	char *heading;
	int width;
};

struct grid {
	const struct comparison *comparison;
	const struct diff_options *options;
	const char *separator;
	enum weight_unit unit;
	bool colour;
	VEC(struct diff_column) columns;
};

static void grid_free(struct grid *grid)
{
	vec_each(column, &grid->columns)
		free(column->heading);
	vec_free(&grid->columns);
}

static void print_formula(const struct grid *grid, const struct compared_row *row, size_t side,
			  struct outbuf *out)
{
	const struct diff_computation *computation = &grid->options->computation;
	const uint64_t *totals = grid->comparison->totals;
	uint64_t before = row->amounts[0].weight, after = row->amounts[side].weight;

	if (computation->method == DIFF_RATIO)
		out_printf(out, "%" PRIu64 " / %" PRIu64, after, before);
	else if (computation->method == DIFF_WEIGHTED)
		out_printf(out, "(%" PRIu64 " * %" PRIu64 ") - (%" PRIu64 " * %" PRIu64 ")", after,
			   computation->factor, before, computation->base_factor);
	else
		out_printf(out,
			   "(%" PRIu64 " * 100 / %" PRIu64 ") - (%" PRIu64 " * 100 / %" PRIu64 ")",
			   after, totals[side], before, totals[0]);
}

static void print_value(const struct grid *grid, long double value, struct outbuf *out)
{
	if (isnan(value))
		out_text(out, "N/A");
	else
		out_printf(out, "%.*Lf", grid->options->computation.method == DIFF_RATIO ? 6 : 0,
			   value);
}

static void print_key(const struct grid *grid, const char *text, struct outbuf *out)
{
	size_t start = out->size;

	out_text(out, text ?: "-");
	hide_separator(out, start, grid->separator);
}

/* Unpadded. Returns the share that decides its colour. */
static double print_cell(const struct grid *grid, const struct diff_column *column,
			 const struct compared_row *row, struct outbuf *out)
{
	size_t side = column->index;
	double share = 0;

	if (column->content == SHOWS_KEY) {
		print_key(grid, row->cells[column->index], out);
	} else if (column->content == SHOWS_PERIOD) {
		out_unsigned(out, row->amounts[side].weight);
	} else if (!row->amounts[0].count && !row->amounts[side].count) {
		return 0;
	} else if (column->content == SHOWS_WEIGHT) {
		out_weight(out, row->amounts[side].weight, grid->unit);
	} else if (column->content == SHOWS_SHARE) {
		share = comparison_share(grid->comparison, row, side);
		out_printf(out, "%.2f%s", share, grid->separator ? "" : "%");
	} else if (column->content == SHOWS_DELTA) {
		share = (double)comparison_value(grid->comparison, row, side);
		out_printf(out, "%+.2f%%", share);
	} else if (column->content == SHOWS_VALUE) {
		print_value(grid, comparison_value(grid->comparison, row, side), out);
	} else {
		print_formula(grid, row, side, out);
	}
	return fabs(share);
}

static void add_column(struct grid *grid, enum content content, size_t index, const char *heading)
{
	bool is_numbered = content != SHOWS_KEY && grid->comparison->side_count > 2;
	struct diff_column column = { content, index,
				      is_numbered ? xasprintf("%s/%zu", heading, index)
						  : xstrdup(heading) };
	size_t width = MAX(least_widths[content], strlen(column.heading));
	scoped(outbuf_free) struct outbuf cell = { 0 };

	vec_each(row, &grid->comparison->rows) {
		cell.size = 0;
		print_cell(grid, &column, *row, &cell);
		width = MAX(width, cell.size);
	}
	column.width = (int)width;
	vec_push(&grid->columns, column);
}

static void add_amounts(struct grid *grid, size_t side)
{
	static const char *const headings[][2] = {
		[UNIT_NANOSECONDS] = { "Base time", "Time" },
		[UNIT_BYTES] = { "Base bytes", "Bytes" },
	};

	if (grid->unit != UNIT_COUNT)
		add_column(grid, SHOWS_WEIGHT, side, headings[grid->unit][side > 0]);
	if (grid->options->report.shows_periods)
		add_column(grid, SHOWS_PERIOD, side, side ? "Period" : "Base period");
}

static void add_figures(struct grid *grid)
{
	static const char *const headings[] = { [DIFF_DELTA_ABS] = "Delta Abs",
						[DIFF_DELTA] = "Delta",
						[DIFF_RATIO] = "Ratio",
						[DIFF_WEIGHTED] = "Weighted diff" };
	enum diff_method method = grid->options->computation.method;
	bool is_delta = method == DIFF_DELTA || method == DIFF_DELTA_ABS;

	add_column(grid, SHOWS_SHARE, 0, "Baseline");
	add_amounts(grid, 0);
	for (size_t side = 1; side < grid->comparison->side_count; side++) {
		add_column(grid, is_delta ? SHOWS_DELTA : SHOWS_VALUE, side, headings[method]);
		if (grid->options->shows_formula)
			add_column(grid, SHOWS_FORMULA, side, "Formula");
		add_amounts(grid, side);
	}
}

static bool is_vacant(const struct comparison *comparison, size_t key)
{
	vec_each(row, &comparison->rows)
		if ((*row)->cells[key])
			return false;
	return comparison->rows.count;
}

static void add_keys(struct grid *grid, const sort_keys *keys)
{
	const struct report_options *report = &grid->options->report;

	for (size_t i = 0; i < keys->count; i++)
		if (!is_key_elided(keys, &keys->items[i], report->filter) &&
		    (report->sort || !is_vacant(grid->comparison, i)))
			add_column(grid, SHOWS_KEY, i, keys->items[i].heading);
}

static void print_headings(const struct grid *grid, struct outbuf *out)
{
	heading_list headings = { 0 };

	vec_each(column, &grid->columns)
		vec_push(&headings, (struct heading){ column->heading, column->content == SHOWS_KEY
									       ? -column->width
									       : column->width });
	out_headings(out, &headings, grid->separator);
	vec_free(&headings);
}

static void print_row(const struct grid *grid, const struct compared_row *row, struct outbuf *out)
{
	vec_each(column, &grid->columns) {
		out_cell_gap(out, column == grid->columns.items, grid->separator);

		size_t start = out->size;
		double share = print_cell(grid, column, row, out);

		if (column->content == SHOWS_VALUE ||
		    (column->content != SHOWS_KEY && !grid->separator))
			out_pad(out, start, column->width);
		else if (column != &vec_last(&grid->columns))
			out_pad(out, start, -column->width);
		if (grid->colour)
			colour_share(out, start, share);
	}
	out_char(out, '\n');
}

struct error *grid_print(const struct comparison *comparison, const struct reading *baseline,
			 const struct sink *sink, struct outbuf *out)
{
	const struct diff_options *options = comparison->options;
	scoped(grid_free) struct grid grid = { comparison, options, options->report.separator,
					       baseline->weight->unit, sink->colour };

	add_figures(&grid);
	add_keys(&grid, &baseline->keys);
	if (!options->report.omits_comments)
		print_headings(&grid, out);
	vec_each(row, &comparison->rows) {
		print_row(&grid, *row, out);
		TRY(sink_flush_if_full(sink, out));
	}
	return NULL;
}
