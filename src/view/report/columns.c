#include "view/report/columns.h"

#include "analysis/profile/profile_texts.h"
#include "analysis/profile/tally_unit.h"
#include "view/report/elision.h"
#include "view/report/fields.h"
#include "view/report/layout.h"
#include "view/report/words.h"

enum {
	SHARE_WIDTH = 8,
	NUMBER_WIDTH = 12,
	NAMELESS_DSO_WIDTH = 16,
};

/* The recorder's name for its workload until that runs. perf lets no column grow for it. */
#define PLACEHOLDER_COMM "perf-exec"

static const char *figure_heading(const struct report_columns *columns, struct table_field field)
{
	static const char *const plain[FIGURE_END] = {
		[FIGURE_PERIOD] = "Period",
		[FIGURE_LATENCY] = "Latency",
		[FIGURE_IN_KERNEL] = "sys",
		[FIGURE_IN_USER] = "usr",
		[FIGURE_IN_GUEST_KERNEL] = "guest sys",
		[FIGURE_IN_GUEST_USER] = "guest usr",
	};
	const struct table_options *table = &columns->table->options;
	bool is_time = columns->unit == UNIT_NANOSECONDS;

	switch (field.figure) {
	case FIGURE_SHARE:
		return field.is_total ? "Children" : table->has_children ? "Self" : "Overhead";
	case FIGURE_WEIGHT:
		if (field.is_total)
			return is_time ? "Time" : "Bytes";
		return is_time ? "Self Time" : "Self Bytes";
	case FIGURE_COUNT:
		return table->tallies[0]->event ? "Samples" : "Count";
	default:
		return plain[field.figure];
	}
}

static void add_figure(table_fields *fields, enum figure figure, bool is_total)
{
	fields_add(fields, (struct table_field){ figure, is_total });
}

static void add_usual_shares(table_fields *fields, const struct report_columns *columns,
			     const struct report_options *options)
{
	for (int is_total = columns->table->options.has_children; is_total >= 0; is_total--) {
		if (options->prefers_latency)
			add_figure(fields, FIGURE_LATENCY, is_total);
		add_figure(fields, FIGURE_SHARE, is_total);
	}
	if (columns->unit == UNIT_COUNT)
		return;
	add_figure(fields, FIGURE_WEIGHT, true);
	if (columns->table->options.has_children)
		add_figure(fields, FIGURE_WEIGHT, false);
}

static void add_flagged_figures(table_fields *fields, const struct report_options *options)
{
	if (options->prefers_latency)
		add_figure(fields, FIGURE_LATENCY, false);
	if (options->shows_cpu_modes) {
		add_figure(fields, FIGURE_IN_KERNEL, false);
		add_figure(fields, FIGURE_IN_USER, false);
	}
	if (options->shows_counts)
		add_figure(fields, FIGURE_COUNT, false);
	if (options->shows_periods)
		add_figure(fields, FIGURE_PERIOD, false);
}

/* The caller frees the list. */
static table_fields fields_of(const struct report_columns *columns,
			      const struct report_options *options)
{
	const struct table_layout *layout = columns->table->options.layout;
	table_fields fields = { 0 };

	if (!layout->has_own_shares) {
		add_usual_shares(&fields, columns, options);
		add_flagged_figures(&fields, options);
	}
	vec_each(field, &layout->shown)
		fields_add(&fields, *field);
	add_flagged_figures(&fields, options);
	return fields;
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
	if (key->kind != KEY_LABEL || options->sort || options->fields)
		return false;
	vec_each(row, &table->rows)
		if (cell_in(table, *row, key)->text)
			return false;
	return true;
}

static void add_column(struct report_columns *columns, struct table_field field, int fixed_width)
{
	const struct row_table *table = columns->table;
	struct report_column column = { .field = field, .width = fixed_width };

	if (field.is_key) {
		column.key = &table->options.keys->items[field.key];
		column.heading = column.key->heading;
		column.is_fixed = fixed_width;
	} else {
		int usual = figure_is_share(field.figure) ? SHARE_WIDTH : NUMBER_WIDTH;

		column.heading = figure_heading(columns, field);
		column.width = MAX(fixed_width ?: usual, (int)strlen(column.heading)) *
			       (int)table->column_count;
	}
	vec_push(&columns->list, column);
}

/* The next of --column-widths, or 0. */
static int take_width(const char **widths)
{
	char *end;
	long width = strtol(*widths, &end, 10);

	*widths = end + (*end == ',');
	return (int)width;
}

struct report_columns *columns_unmeasured(const struct row_table *table,
					  const struct report_options *options)
{
	struct report_columns *columns = xcalloc(1, sizeof(*columns));
	const sort_keys *keys = table->options.keys;
	const char *widths = options->widths ?: "";

	columns->table = table;
	columns->separator = options->separator;
	columns->unit = table->options.tallies[0]->weight->unit;
	columns->period_unit = tallies_unit(table->options.tallies, table->options.tally_count);

	table_fields fields = fields_of(columns, options);

	vec_each(field, &fields)
		if (!field->is_key ||
		    (!is_key_elided(keys, &keys->items[field->key], options->filter) &&
		     !is_vacant(table, &keys->items[field->key], options)))
			add_column(columns, *field, take_width(&widths));
	vec_free(&fields);
	return columns;
}

struct report_columns *columns_new(const struct row_table *table,
				   const struct report_options *options, bool colour)
{
	struct report_columns *columns = columns_unmeasured(table, options);

	columns->colour = colour;
	columns->period_unit = UNIT_COUNT; /* Printed text keeps perf's digits. */
	vec_each(column, &columns->list)
		if (column->key && !column->is_fixed)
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
	const struct sort_key *key = column->key;

	return !key || key->kind == KEY_FIELD || key->kind == KEY_SYMBOL_SIZE ||
	       (key->kind == KEY_FACT &&
		(key->index == FACT_PARALLELISM || key->index == FACT_SOCKET));
}

void columns_print_headings(const struct report_columns *columns, struct outbuf *out)
{
	heading_list headings = { 0 };

	vec_each(column, &columns->list)
		vec_push(&headings,
			 (struct heading){ column->heading,
					   column_is_right_aligned(column) ? column->width
									   : -column->width,
					   .is_cut = column->is_fixed });
	out_headings(out, &headings, columns->separator);
	vec_free(&headings);
}

/* Returns how many of the bytes that it wrote take no room. */
static size_t print_figure(const struct report_columns *columns, const struct report_column *column,
			   const struct row *row, size_t event, struct outbuf *out)
{
	enum figure figure = column->field.figure;
	struct amount amount =
		column->field.is_total ? row->amounts[event].total : row->amounts[event].self;
	double percent = row_share(columns->table, row, event, column->field);
	size_t start = out->size;

	out_char(out, ' ');
	if (figure_is_share(figure))
		out_printf(out, "%.2f%%", percent);
	else if (figure == FIGURE_WEIGHT)
		out_weight(out, amount.weight, columns->unit);
	else if (figure == FIGURE_COUNT)
		out_unsigned(out, amount.count);
	else
		out_weight(out, amount.weight, columns->period_unit);
	if (!columns->separator)
		out_pad(out, start, column->width / (int)columns->table->column_count);

	size_t plain_size = out->size;

	if (figure_is_share(figure) && columns->colour)
		colour_share(out, start, percent);
	return out->size - plain_size;
}

static size_t print_figures(const struct report_columns *columns,
			    const struct report_column *column, const struct row *row,
			    struct outbuf *out)
{
	size_t unseen = 0;

	for (size_t i = 0; i < columns->table->column_count; i++)
		unseen += print_figure(columns, column, row, i, out);
	return unseen;
}

static void print_key(const struct report_columns *columns, const struct report_column *column,
		      const struct row *row, struct outbuf *out)
{
	const struct key_value *cell = cell_in(columns->table, row, column->key);
	enum key_kind kind = column->key->kind;
	size_t start = out->size;

	out_cell(out, column->key, cell, row->entry);
	if (column->is_fixed || is_placeholder(column->key, cell))
		out_cut(out, start, column->width);
	hide_separator(out, start, columns->separator);
	/* These fill their column even at the end of a line. */
	if (column_is_right_aligned(column))
		out_pad(out, start, column->width);
	else if (kind == KEY_COMM || kind == KEY_THREAD || kind == KEY_DSO || kind == KEY_PARENT)
		out_pad(out, start, -column->width);
}

double columns_print_cell(const struct report_columns *columns, const struct report_column *column,
			  const struct row *row, struct outbuf *out)
{
	size_t start = out->size;

	if (column->key) {
		out_cell(out, column->key, cell_in(columns->table, row, column->key), row->entry);
		if (column->is_fixed)
			out_cut(out, start, column->width);
		return 0;
	}
	print_figures(columns, column, row, out);
	return figure_is_share(column->field.figure)
		       ? row_share(columns->table, row, 0, column->field)
		       : 0;
}

void columns_print_column(const struct report_columns *columns, const struct report_column *column,
			  const struct row *row, bool is_last, struct outbuf *out)
{
	size_t start = out->size;

	if (column->key)
		print_key(columns, column, row, out);
	else
		start += print_figures(columns, column, row, out);
	if (!is_last)
		out_pad(out, start, -column->width);
}

void columns_print_row(const struct report_columns *columns, const struct row *row,
		       struct outbuf *out)
{
	vec_each(column, &columns->list) {
		out_cell_gap(out, column == columns->list.items, columns->separator);
		columns_print_column(columns, column, row, column == &vec_last(&columns->list),
				     out);
	}
	out_char(out, '\n');
}
