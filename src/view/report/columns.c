#include "view/report/columns.h"

#include "analysis/profile/profile_texts.h"
#include "view/report/elision.h"
#include "view/report/layout.h"
#include "view/report/words.h"

enum {
	SHARE_WIDTH = 8,
	NUMBER_WIDTH = 12,
	NAMELESS_DSO_WIDTH = 16,
};

/* The recorder's name for its workload until that runs. perf lets no column grow for it. */
#define PLACEHOLDER_COMM "perf-exec"

static int figure_width(enum figure figure)
{
	return figure == FIGURE_SHARE ? SHARE_WIDTH : NUMBER_WIDTH;
}

static void add_figure(struct report_columns *columns, const char *heading, enum figure figure,
		       bool is_total)
{
	int width = figure_width(figure) * (int)columns->table->column_count;

	vec_push(&columns->list, (struct report_column){ heading, width, NULL, figure, is_total });
}

static void add_figures(struct report_columns *columns, const struct report_options *options)
{
	const struct table_options *table = &columns->table->options;
	bool is_time = columns->unit == UNIT_NANOSECONDS;

	if (table->has_children)
		add_figure(columns, "Children", FIGURE_SHARE, true);
	add_figure(columns, table->has_children ? "Self" : "Overhead", FIGURE_SHARE, false);
	if (columns->unit != UNIT_COUNT) {
		add_figure(columns, is_time ? "Time" : "Bytes", FIGURE_WEIGHT, true);
		if (table->has_children)
			add_figure(columns, is_time ? "Self Time" : "Self Bytes", FIGURE_WEIGHT,
				   false);
	}
	if (options->shows_counts)
		add_figure(columns, table->tallies[0]->event ? "Samples" : "Count", FIGURE_COUNT,
			   false);
	if (options->shows_periods)
		add_figure(columns, "Period", FIGURE_PERIOD, false);
}

static const struct key_value *cell_in(const struct row_table *table, const struct row *row,
				       const struct sort_key *key)
{
	return &row->cells[key - table->options.keys->items];
}

/* The field of the table's first event that has it, or NULL. */
static const struct tp_field *field_of(const struct row_table *table, const struct sort_key *key)
{
	const struct tp_field *field = NULL;

	for (size_t i = 0; i < table->options.tally_count && !field; i++)
		field = profile_text_field(table->options.tallies[i]->event, key->name);
	return field;
}

static bool is_placeholder(const struct sort_key *key, const struct key_value *cell)
{
	return key->kind == KEY_COMM && !strcmp(cell->text, PLACEHOLDER_COMM);
}

static bool has_nameless_rows(const struct row_table *table)
{
	vec_each(row, &table->rows) {
		if ((*row)->entry->frame && !(*row)->entry->frame->function)
			return true;
		vec_each(key, table->options.keys)
			if (key->kind == KEY_SYMBOL &&
			    !cell_in(table, *row, key)->place->frame->function)
				return true;
	}
	return false;
}

static size_t least_width(const struct row_table *table, const struct sort_key *key,
			  const struct report_options *options)
{
	size_t width = strlen(key->heading);

	if (key->kind == KEY_FIELD) {
		const struct tp_field *field = field_of(table, key);
		size_t as_hex = strlen("0x") + 2 * (size_t)field->size;

		width = MAX(width, field->kind == TP_STRING ? field->size : as_hex);
	}
	if (key->kind == KEY_DSO && !options->separator && !options->filter->dsos &&
	    has_nameless_rows(table))
		width = MAX(width, NAMELESS_DSO_WIDTH);
	return width;
}

static size_t width_of(const struct sort_key *key, struct key_value cell, const struct row *row,
		       struct outbuf *scratch)
{
	scratch->size = 0;
	out_cell(scratch, key, &cell, row->entry);
	return scratch->size;
}

static int measure(const struct row_table *table, const struct sort_key *key,
		   const struct report_options *options)
{
	scoped(outbuf_free) struct outbuf scratch = { 0 };
	size_t width = least_width(table, key, options);

	/* An unknown CPU, "-001", overflows its column in perf too. */
	if (key->kind == KEY_CPU)
		return (int)width;
	vec_each(row, &table->rows) {
		const struct key_value *cell = cell_in(table, *row, key);
		size_t own = is_placeholder(key, cell) ? 0 : width_of(key, *cell, *row, &scratch);
		size_t last = 0;

		/* perf makes room for the name that the thread ends with. */
		if (key->kind == KEY_COMM)
			last = width_of(
				key, (struct key_value){ (*row)->entry->first_thread->last_comm },
				*row, &scratch);
		width = MAX(width, MAX(own, last));
	}
	return (int)width;
}

/* Whether the key says nothing in this table, like a field that its event lacks. */
static bool is_vacant(const struct row_table *table, const struct sort_key *key,
		      const struct report_options *options)
{
	if (key->kind == KEY_FIELD)
		return !field_of(table, key);
	if (key->kind != KEY_LABEL || options->sort)
		return false;
	vec_each(row, &table->rows)
		if (cell_in(table, *row, key)->text)
			return false;
	return true;
}

struct report_columns *columns_unmeasured(const struct row_table *table,
					  const struct report_options *options)
{
	struct report_columns *columns = xcalloc(1, sizeof(*columns));

	columns->table = table;
	columns->separator = options->separator;
	columns->unit = table->options.tallies[0]->weight->unit;
	add_figures(columns, options);
	vec_each(key, table->options.keys)
		if (!is_key_elided(table->options.keys, key, options->filter) &&
		    !is_vacant(table, key, options))
			vec_push(&columns->list, (struct report_column){ key->heading, 0, key });
	return columns;
}

struct report_columns *columns_new(const struct row_table *table,
				   const struct report_options *options, bool colour)
{
	struct report_columns *columns = columns_unmeasured(table, options);

	columns->colour = colour;
	vec_each(column, &columns->list)
		if (column->key)
			column->width = measure(table, column->key, options);
	return columns;
}

void columns_free(struct report_columns *columns)
{
	vec_free(&columns->list);
	free(columns);
}

bool column_is_right_aligned(const struct report_column *column)
{
	return !column->key || column->key->kind == KEY_FIELD;
}

void columns_print_headings(const struct report_columns *columns, struct outbuf *out)
{
	heading_list headings = { 0 };

	vec_each(column, &columns->list)
		vec_push(&headings,
			 (struct heading){ column->heading, column_is_right_aligned(column)
								    ? column->width
								    : -column->width });
	out_headings(out, &headings, columns->separator);
	vec_free(&headings);
}

/* Returns how many of the bytes that it wrote take no room. */
static size_t print_figure(const struct report_columns *columns, const struct report_column *column,
			   struct amount amount, uint64_t whole, struct outbuf *out)
{
	double percent = percent_of(amount.weight, whole);
	size_t start = out->size;

	out_char(out, ' ');
	if (column->figure == FIGURE_SHARE)
		out_printf(out, "%.2f%%", percent);
	else if (column->figure == FIGURE_WEIGHT)
		out_weight(out, amount.weight, columns->unit);
	else
		out_unsigned(out, column->figure == FIGURE_COUNT ? amount.count : amount.weight);
	if (!columns->separator)
		out_pad(out, start, figure_width(column->figure));

	size_t plain_size = out->size;

	if (column->figure == FIGURE_SHARE && columns->colour)
		colour_share(out, start, percent);
	return out->size - plain_size;
}

static size_t print_figures(const struct report_columns *columns,
			    const struct report_column *column, const struct row *row,
			    struct outbuf *out)
{
	size_t unseen = 0;

	for (size_t i = 0; i < columns->table->column_count; i++)
		unseen += print_figure(columns, column,
				       column->is_total ? row->amounts[i].total
							: row->amounts[i].self,
				       columns->table->totals[i].weight, out);
	return unseen;
}

static void print_key(const struct report_columns *columns, const struct report_column *column,
		      const struct row *row, struct outbuf *out)
{
	const struct key_value *cell = cell_in(columns->table, row, column->key);
	enum key_kind kind = column->key->kind;
	size_t start = out->size;

	out_cell(out, column->key, cell, row->entry);
	if (is_placeholder(column->key, cell))
		out->size = MIN(out->size, start + (size_t)column->width);
	hide_separator(out, start, columns->separator);
	/* These fill their column even at the end of a line. */
	if (kind == KEY_FIELD)
		out_pad(out, start, column->width);
	else if (kind == KEY_COMM || kind == KEY_THREAD || kind == KEY_DSO)
		out_pad(out, start, -column->width);
}

double columns_print_cell(const struct report_columns *columns, const struct report_column *column,
			  const struct row *row, struct outbuf *out)
{
	struct amount first = column->is_total ? row->amounts->total : row->amounts->self;

	if (column->key) {
		out_cell(out, column->key, cell_in(columns->table, row, column->key), row->entry);
		return 0;
	}
	print_figures(columns, column, row, out);
	return column->figure == FIGURE_SHARE
		       ? percent_of(first.weight, columns->table->totals->weight)
		       : 0;
}

void columns_print_row(const struct report_columns *columns, const struct row *row,
		       struct outbuf *out)
{
	vec_each(column, &columns->list) {
		out_cell_gap(out, column == columns->list.items, columns->separator);

		size_t start = out->size;

		if (column->key)
			print_key(columns, column, row, out);
		else
			start += print_figures(columns, column, row, out);
		if (column != &vec_last(&columns->list))
			out_pad(out, start, -column->width);
	}
	out_char(out, '\n');
}
