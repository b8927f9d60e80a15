#include "view/stat/metric_table.h"

#include <math.h>

#include "base/json.h"
#include "base/text.h"
#include "view/stat/metric_text.h"

enum {
	COLUMN_WIDTH = 20,
	CGROUP_WIDTH = 16,
};

/* If there are metrics of an earlier sort, those of later ones are left out. */
enum metric_sort {
	SORT_ASKED_FOR,
	SORT_RATIO,
	SORT_PER_TIME,
};

struct metric_cell {
	const struct event *event;
	size_t slot; /* among the event's metrics */
	enum metric_sort sort;
	char *heading;
};

struct metric_table {
	const struct sheet_style *style;
	VEC(struct metric_cell) cells;
	string_list headings, cgroups; /* which the cells and the events own */
	struct intmap cell_at;	       /* by key_of() */
};

static uint64_t hash_of(const char *text)
{
	return hash_bytes(text, strlen(text));
}

static uint64_t key_of(const char *cgroup, const char *heading)
{
	return 3 * hash_of(cgroup ?: "") + hash_of(heading);
}

static void add_cell(struct metric_table *table, const struct event *event, size_t slot,
		     const struct metric *metric)
{
	struct metric_cell cell = { event, slot, SORT_RATIO };
	const char *unit = metric->is_rate ? "/sec" : metric->unit;

	if (metric->is_asked_for)
		cell.sort = SORT_ASKED_FOR;
	else if (metric->is_rate || role_of_event(event) == ROLE_CLOCK)
		cell.sort = SORT_PER_TIME;
	cell.heading = metric->is_rate || starts_with(unit, "of all")
			       ? xasprintf("%s %s", event->name, unit)
			       : xstrdup(unit);
	vec_push(&table->cells, cell);
}

/* With a count for each event that the machine has, what can ever be known is. */
static void find_cells(struct metric_table *table, const struct counter_sheet *sheet)
{
	const struct header *header = sheet->header;
	autofree double *counts = xcalloc(header->events.count, sizeof(double));

	vec_each(event, &header->events) {
		counts[(*event)->index] = NAN;
		for (size_t place = 0; place < sheet->place_count; place++)
			if (sheet_entry(sheet, place, *event)->is_supported)
				counts[(*event)->index] = 1;
	}
	vec_each(event, &header->events) {
		struct metric metrics[MOST_METRICS];
		size_t count = metrics_of(sheet->metrics, *event, counts, 1, metrics);

		if (sheet->shown_as[(*event)->index] != (*event)->index)
			continue;
		for (size_t slot = 0; slot < count; slot++)
			if (metrics[slot].is_known || metrics[slot].is_asked_for)
				add_cell(table, *event, slot, &metrics[slot]);
	}
}

static void keep_first_sort(struct metric_table *table)
{
	enum metric_sort first = SORT_PER_TIME;
	size_t kept = 0;

	vec_each(cell, &table->cells)
		first = MIN(first, cell->sort);
	vec_each(cell, &table->cells) {
		if (cell->sort == first)
			table->cells.items[kept++] = *cell;
		else
			free(cell->heading);
	}
	table->cells.count = kept;
}

/* One metric for two privilege levels or kinds of core takes its events' names too. */
static void tell_headings_apart(struct metric_table *table)
{
	struct intmap seen = { 0 }, repeated = { 0 };

	vec_each(cell, &table->cells) {
		uint64_t key = key_of(cell->event->cgroup, cell->heading);

		intmap_put(intmap_get(&seen, key) ? &repeated : &seen, key, cell);
	}
	vec_each(cell, &table->cells) {
		if (!intmap_get(&repeated, key_of(cell->event->cgroup, cell->heading)))
			continue;

		autofree char *shared = cell->heading;

		cell->heading = xasprintf("%s (%s)", shared, cell->event->name);
	}
	intmap_free(&seen);
	intmap_free(&repeated);
}

static void add_if_new(string_list *list, struct intmap *seen, const char *text)
{
	if (intmap_get(seen, hash_of(text)))
		return;
	intmap_put(seen, hash_of(text), list);
	vec_push(list, text);
}

struct metric_table *metric_table_new(const struct sheet_style *style,
				      const struct counter_sheet *sheet)
{
	struct metric_table *table = xcalloc(1, sizeof(*table));
	struct intmap headings = { 0 }, cgroups = { 0 };

	table->style = style;
	find_cells(table, sheet);
	keep_first_sort(table);
	tell_headings_apart(table);
	vec_each(cell, &table->cells) {
		add_if_new(&table->headings, &headings, cell->heading);
		add_if_new(&table->cgroups, &cgroups, cell->event->cgroup ?: "");
		intmap_put(&table->cell_at, key_of(cell->event->cgroup, cell->heading), cell);
	}
	intmap_free(&headings);
	intmap_free(&cgroups);
	return table;
}

void metric_table_free(struct metric_table *table)
{
	if (!table)
		return;
	vec_each(cell, &table->cells)
		free(cell->heading);
	vec_free(&table->cells);
	vec_free(&table->headings);
	vec_free(&table->cgroups);
	intmap_free(&table->cell_at);
	free(table);
}

bool metric_table_is_empty(const struct metric_table *table)
{
	return !table->cells.count;
}

/* Pads what was written since `start`, if this is a table. */
static void end_field(struct outbuf *out, const struct sheet_style *style, size_t start, int width)
{
	if (!style->options->separator)
		out_pad(out, start, width);
	out_text(out, style->options->separator ?: " ");
}

static void out_field(struct outbuf *out, const struct sheet_style *style, const char *text,
		      int width)
{
	size_t start = out->size;

	out_name(out, text);
	end_field(out, style, start, width);
}

void metric_table_print_headings(struct outbuf *out, const struct metric_table *table)
{
	const struct sheet_style *style = table->style;

	if (style->options->json)
		return;
	start_heading_line(out, style);
	if (style->shows_cgroups)
		out_field(out, style, "cgroup", -CGROUP_WIDTH);
	vec_each(heading, &table->headings)
		out_field(out, style, *heading, COLUMN_WIDTH);
	out_char(out, '\n');
}

static struct metric metric_of_cell(const struct metric_cell *cell,
				    const struct counter_sheet *sheet, size_t place)
{
	struct metric metrics[MOST_METRICS];

	if (!cell || sheet_metrics(sheet, place, cell->event, metrics) <= cell->slot)
		return (struct metric){ 0 };
	if (metrics[cell->slot].is_rate)
		metrics[cell->slot].value = metrics[cell->slot].per_second;
	return metrics[cell->slot];
}

static void out_cell(struct outbuf *out, const struct sheet_style *style, const char *heading,
		     const struct metric *metric)
{
	size_t start = out->size;

	if (style->options->json) {
		out_json_text(out, heading);
		out_text(out, metric->is_known ? " : \"" : " : \"none");
	}
	if (metric->is_known)
		out_metric_value(out, metric);
	if (style->options->json) {
		out_text(out, "\", ");
		return;
	}
	if (metric->is_known && metric_is_percent(metric) && !style->options->separator)
		out_char(out, '%');
	end_field(out, style, start, (int)MAX(strnlen(heading, UINT8_MAX), COLUMN_WIDTH));
}

void metric_table_print_place(struct outbuf *out, const struct metric_table *table,
			      const struct counter_sheet *sheet, size_t place)
{
	const struct sheet_style *style = table->style;
	uint32_t cpu_count = 0;

	vec_each(cell, &table->cells)
		cpu_count = MAX(cpu_count, sheet_entry(sheet, place, cell->event)->cpu_count);
	if (!cpu_count)
		return;
	vec_each(cgroup, &table->cgroups) {
		start_place_line(out, style, &sheet->places[place], cpu_count);
		if (style->shows_cgroups && style->options->json) {
			out_text(out, "\"cgroup\" : ");
			out_json_text(out, *cgroup);
			out_text(out, ", ");
		} else if (style->shows_cgroups) {
			out_field(out, style, *cgroup, -CGROUP_WIDTH);
		}
		vec_each(heading, &table->headings) {
			struct metric metric = metric_of_cell(
				intmap_get(&table->cell_at, key_of(*cgroup, *heading)), sheet,
				place);

			out_cell(out, style, *heading, &metric);
		}
		out->size -= style->options->json ? strlen(", ") : 0;
		out_text(out, style->options->json ? "}\n" : "\n");
	}
}
