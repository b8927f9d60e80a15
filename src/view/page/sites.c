#include "view/page/sites.h"

#include "view/page/document.h"
#include "view/report/words.h"

enum {
	MOST_ROWS = 5000
};

struct label_row {
	union label_value labels[MOST_LABELS];
	char *cells[MOST_LABELS]; /* as `report` spells them; NULL where there is no value */
	struct amount amounts[2]; /* of the table's weight; and of live bytes, for allocations */
};

struct label_table {
	VEC(struct label_row *) rows;
	struct hashset by_labels;
	struct arena arena;
};

static void label_table_free(struct label_table *table)
{
	vec_free(&table->rows);
	hashset_free(&table->by_labels);
	arena_free(&table->arena);
}

static bool has_labels(const void *item, const void *labels)
{
	const struct label_row *row = item;

	return !memcmp(row->labels, labels, sizeof(row->labels));
}

static char *spell(struct arena *arena, const struct label *label, union label_value value)
{
	scoped(outbuf_free) struct outbuf out = { 0 };
	struct key_value cell = cell_of_label(label, value);

	if (!cell.text || label->type == LABEL_TEXT)
		return cell.text ? arena_string(arena, cell.text, strlen(cell.text)) : NULL;
	out_cell(&out, &(struct sort_key){ .kind = KEY_LABEL, .label = label }, &cell, NULL);
	const char *text = outbuf_string(&out);

	text += strspn(text, " ");
	return arena_string(arena, text, strlen(text));
}

static void add_tally(struct label_table *table, const struct tally *tally, size_t column)
{
	const struct weight *weight = tally->weight;

	vec_each(entry, &tally->entries) {
		union label_value labels[MOST_LABELS] = { 0 };

		memcpy(labels, (*entry)->labels, weight->label_count * sizeof(*labels));

		uint64_t hash = hash_bytes(labels, sizeof(labels));
		struct label_row *row = hashset_find(&table->by_labels, hash, has_labels, labels);

		if (!row) {
			row = arena_alloc(&table->arena, sizeof(*row));
			memcpy(row->labels, labels, sizeof(labels));
			for (unsigned i = 0; i < weight->label_count; i++)
				row->cells[i] = spell(&table->arena, &weight->labels[i], labels[i]);
			hashset_add(&table->by_labels, hash, row);
			vec_push(&table->rows, row);
		}
		amount_add(&row->amounts[column], (*entry)->amount);
	}
}

static int compare_rows(const void *left, const void *right)
{
	const struct label_row *a = *(struct label_row *const *)left;
	const struct label_row *b = *(struct label_row *const *)right;
	int order = ORDER(b->amounts->weight, a->amounts->weight);

	for (size_t i = 0; i < MOST_LABELS && !order; i++)
		order = strcmp(a->cells[i] ?: "", b->cells[i] ?: "");
	return order;
}

/* The members "rows", the heaviest first, and "leftOut". */
static void out_rows(struct outbuf *out, struct label_table *table, const struct weight *weight,
		     void (*out_row)(struct outbuf *, const struct label_row *,
				     const struct weight *))
{
	size_t shown = MIN(table->rows.count, MOST_ROWS);

	vec_sort(&table->rows, compare_rows);
	out_key(out, "rows");
	out_char(out, '[');
	for (size_t i = 0; i < shown; i++) {
		out_comma(out);
		out_char(out, '{');
		out_row(out, table->rows.items[i], weight);
		out_char(out, '}');
	}
	out_char(out, ']');
	out_number_member(out, "leftOut", table->rows.count - shown);
}

static void out_site(struct outbuf *out, const struct label_row *row, const struct weight *weight)
{
	out_label_member(out, "name", row->cells[0] ?: "-");
	out_label_member(out, "cache", row->cells[1] ?: "");
	out_number_member(out, "bytes", row->amounts[0].weight);
	out_number_member(out, "count", row->amounts[0].count);
	out_number_member(out, "liveBytes", row->amounts[1].weight);
	out_number_member(out, "liveCount", row->amounts[1].count);
}

static void out_cells(struct outbuf *out, const struct label_row *row, const struct weight *weight)
{
	out_text(out, "\"cells\":[");
	for (unsigned i = 0; i < weight->label_count; i++) {
		out_comma(out);
		out_label(out, row->cells[i] ?: "-");
	}
	out_char(out, ']');
	out_number_member(out, "weight", row->amounts->weight);
	out_number_member(out, "count", row->amounts->count);
}

static void out_derived_table(struct outbuf *out, const struct tally *tally)
{
	scoped(label_table_free) struct label_table table = { 0 };
	const struct weight *weight = tally->weight;

	add_tally(&table, tally, 0);
	out_char(out, '{');
	out_label_member(out, "weight", weight->name);
	out_text(out, ",\"headings\":[");
	for (unsigned i = 0; i < weight->label_count; i++) {
		out_comma(out);
		out_label(out, weight->labels[i].heading);
	}
	out_char(out, ']');
	out_rows(out, &table, weight, out_cells);
	out_char(out, '}');
}

void out_sites(struct outbuf *out, const struct page_gathering *gathering)
{
	scoped(label_table_free) struct label_table sites = { 0 };
	scoped(outbuf_free) struct outbuf derived = { 0 };

	vec_each(reading, &gathering->readings) {
		vec_each(tally, &(*reading)->tallies) {
			const struct weight *weight = (*tally)->weight;
			bool is_live = !strcmp(weight->name, "live-bytes");

			if (is_live || !strcmp(weight->name, "alloc-bytes")) {
				add_tally(&sites, *tally, is_live);
			} else if (weight_has_derived_views(weight) && weight->label_count &&
				   (*tally)->entries.count) {
				out_comma(&derived);
				out_derived_table(&derived, *tally);
			}
		}
	}
	out_char(out, '{');
	out_rows(out, &sites, NULL, out_site);
	out_char(out, '}');
	if (derived.size)
		out_printf(out, ",\"labelTables\":[%s]", outbuf_string(&derived));
}
