#include "view/sql/results.h"

#include <math.h>

#include "base/formulas.h"
#include "base/json.h"

enum {
	MEASURED_ROWS = 10000, /* a table's widths come from so many, and later rows stream */
	WIDEST_PADDING = 100,
	GAP = 2,
};

struct held_cell {
	size_t start, length; /* in `held` */
};

struct result_column {
	char *name;
	size_t width;
	bool has_numbers;
};

struct results {
	struct result_sink base;
	const struct sink *sink;
	struct outbuf out, scratch;
	VEC(struct result_column) columns;
	uint64_t answer_count, row_count;

	/* A table's rows, until they are printed. */
	struct outbuf held;
	VEC(struct held_cell) cells;
};

static void forget_columns(struct results *self)
{
	vec_each(column, &self->columns)
		free(column->name);
	vec_free(&self->columns);
}

static void take_columns(struct results *self, const char *const *names, size_t count)
{
	forget_columns(self);
	for (size_t i = 0; i < count; i++)
		vec_push(&self->columns, (struct result_column){ xstrdup(names[i]) });
	self->row_count = 0;
	self->answer_count++;
}

static size_t character_count(const char *text, size_t length)
{
	size_t count = 0;

	for (size_t i = 0; i < length; i++)
		count += (text[i] & 0xc0) != 0x80;
	return count;
}

static void hold_cell(struct results *self, struct result_column *column, struct result_cell cell)
{
	struct outbuf *held = &self->held;
	size_t start = held->size;

	if (cell.kind == CELL_INTEGER)
		out_signed(held, cell.integer);
	else if (cell.kind == CELL_REAL)
		out_printf(held, "%.15g", cell.real);
	else if (cell.kind == CELL_TEXT)
		out_escaped(held, cell.text, cell.length);
	vec_push(&self->cells, (struct held_cell){ start, held->size - start });
	if (self->row_count > MEASURED_ROWS)
		return;

	size_t width = character_count(outbuf_string(held) + start, held->size - start);

	column->has_numbers |= cell.kind == CELL_INTEGER || cell.kind == CELL_REAL;
	column->width = MAX(column->width, MIN(width, WIDEST_PADDING));
}

static void print_line(struct results *self, const struct held_cell *cells)
{
	const char *held = outbuf_string(&self->held);
	ptrdiff_t owed = 0; /* spaces that are written only if something follows them */

	for (size_t i = 0; i < self->columns.count; i++) {
		const struct result_column *column = &self->columns.items[i];
		const char *text = held + cells[i].start;
		size_t width = character_count(text, cells[i].length);
		ptrdiff_t padding = (ptrdiff_t)(MAX(column->width, width) - width);

		owed += column->has_numbers ? padding : 0;
		if (width) {
			out_repeat(&self->out, ' ', owed);
			out_bytes(&self->out, text, cells[i].length);
			owed = 0;
		}
		owed += (column->has_numbers ? 0 : padding) + GAP;
	}
	out_char(&self->out, '\n');
}

static void print_rule(struct results *self)
{
	vec_each(column, &self->columns) {
		out_repeat(&self->out, ' ', column == self->columns.items ? 0 : GAP);
		out_repeat(&self->out, '-', (ptrdiff_t)column->width);
	}
	out_char(&self->out, '\n');
}

static void print_held(struct results *self)
{
	for (size_t at = 0; at < self->cells.count; at += self->columns.count) {
		print_line(self, self->cells.items + at);
		if (!at && self->row_count <= MEASURED_ROWS)
			print_rule(self);
	}
	self->cells.count = self->held.size = 0;
}

static void begin_table(struct result_sink *base, const char *const *names, size_t count)
{
	struct results *self = container_of(base, struct results, base);

	out_text(&self->out, self->answer_count ? "\n" : "");
	take_columns(self, names, count);
	vec_each(column, &self->columns)
		hold_cell(self, column, text_cell(column->name));
}

static struct error *add_to_table(struct result_sink *base, const struct result_cell *cells)
{
	struct results *self = container_of(base, struct results, base);

	self->row_count++;
	vec_each(column, &self->columns)
		hold_cell(self, column, *cells++);
	if (self->row_count >= MEASURED_ROWS)
		print_held(self);
	return sink_flush_if_full(self->sink, &self->out);
}

static struct error *end_table(struct result_sink *base)
{
	struct results *self = container_of(base, struct results, base);

	print_held(self);
	return sink_flush(self->sink, &self->out);
}

/* An empty text is quoted, to tell it from NULL. */
static void out_csv_text(struct results *self, const char *data, size_t length)
{
	struct outbuf *out = &self->out;

	self->scratch.size = 0;
	out_escaped(&self->scratch, data, length);

	const char *text = outbuf_string(&self->scratch);
	bool is_quoted = !*text || strpbrk(text, ",;\"");

	out_text(out, is_quoted ? "\"" : "");
	out_text(out, would_be_formula(text) ? "'" : "");
	for (; *text; text++) {
		out_char(out, *text);
		if (*text == '"')
			out_char(out, '"');
		/* Where ';' parts the fields, a quote in mid-line does not hold them together. */
		else if (*text == ';' && would_be_formula(text + 1))
			out_char(out, '\'');
	}
	out_text(out, is_quoted ? "\"" : "");
}

static void begin_csv(struct result_sink *base, const char *const *names, size_t count)
{
	struct results *self = container_of(base, struct results, base);

	out_text(&self->out, self->answer_count ? "\n" : "");
	take_columns(self, names, count);
	for (size_t i = 0; i < count; i++) {
		out_csv_text(self, names[i], strlen(names[i]));
		out_char(&self->out, i + 1 < count ? ',' : '\n');
	}
}

static struct error *add_to_csv(struct result_sink *base, const struct result_cell *cells)
{
	struct results *self = container_of(base, struct results, base);

	for (size_t i = 0; i < self->columns.count; i++) {
		const struct result_cell *cell = &cells[i];

		if (cell->kind == CELL_INTEGER)
			out_signed(&self->out, cell->integer);
		else if (cell->kind == CELL_TEXT)
			out_csv_text(self, cell->text, cell->length);
		else if (cell->kind == CELL_REAL && isfinite(cell->real))
			out_json_double(&self->out, cell->real);
		else if (cell->kind == CELL_REAL)
			out_printf(&self->out, "%g", cell->real);
		out_char(&self->out, i + 1 < self->columns.count ? ',' : '\n');
	}
	return sink_flush_if_full(self->sink, &self->out);
}

static struct error *end_csv(struct result_sink *base)
{
	struct results *self = container_of(base, struct results, base);

	return sink_flush(self->sink, &self->out);
}

static bool has_earlier_namesake(const struct results *self, const struct result_column *column)
{
	for (const struct result_column *at = self->columns.items; at < column; at++)
		if (!strcmp(at->name, column->name))
			return true;
	return false;
}

/* Of two members with one name, a reader would keep only one. */
static void begin_json(struct result_sink *base, const char *const *names, size_t count)
{
	struct results *self = container_of(base, struct results, base);

	take_columns(self, names, count);
	for (size_t i = 0; i < count; i++) {
		struct result_column *column = &self->columns.items[i];

		while (has_earlier_namesake(self, column)) {
			autofree char *taken = column->name;

			column->name = xasprintf("%s:%zu", taken, i + 1);
		}
	}
	out_char(&self->out, '[');
}

static struct error *add_to_json(struct result_sink *base, const struct result_cell *cells)
{
	struct results *self = container_of(base, struct results, base);
	struct outbuf *out = &self->out;

	out_text(out, self->row_count++ ? ",\n{" : "\n{");
	for (size_t i = 0; i < self->columns.count; i++) {
		const struct result_cell *cell = &cells[i];

		out_json_text(out, self->columns.items[i].name);
		out_char(out, ':');
		if (cell->kind == CELL_INTEGER)
			out_json_signed(out, cell->integer);
		else if (cell->kind == CELL_TEXT)
			out_json_string(out, cell->text, cell->length);
		else if (cell->kind == CELL_REAL)
			out_json_double(out, cell->real);
		else
			out_text(out, "null");
		out_char(out, i + 1 < self->columns.count ? ',' : '}');
	}
	return sink_flush_if_full(self->sink, out);
}

static struct error *end_json(struct result_sink *base)
{
	struct results *self = container_of(base, struct results, base);

	out_text(&self->out, self->row_count ? "\n]\n" : "]\n");
	return sink_flush(self->sink, &self->out);
}

struct result_sink *results_new(enum result_form form, const struct sink *sink)
{
	static const struct result_sink forms[] = {
		[RESULTS_TABLE] = { begin_table, add_to_table, end_table },
		[RESULTS_CSV] = { begin_csv, add_to_csv, end_csv },
		[RESULTS_JSON] = { begin_json, add_to_json, end_json },
	};

	return xmemdup(&(struct results){ forms[form], sink }, sizeof(struct results));
}

void results_close(struct result_sink **results)
{
	struct results *self = (struct results *)*results;

	forget_columns(self);
	outbuf_free(&self->out);
	outbuf_free(&self->scratch);
	outbuf_free(&self->held);
	vec_free(&self->cells);
	free(self);
}
