#include "view/page/labels.h"

#include "analysis/chains/idle_spans.h"
#include "view/kept_labels.h"
#include "view/page/document.h"
#include "view/report/words.h"

enum {
	MOST_VALUES = 2000, /* of one label */
	MOST_SETS = 10000,
	MOST_COLUMNS = 1 + MOST_LABELS,
};

static const struct label thread_name = { "comm", "Command", LABEL_TEXT, "the thread's name" };

struct column_value {
	union label_value value;
	uint64_t weight;
	uint32_t rank; /* the heaviest is 0; until they are sorted, the first to appear is */
};

struct label_column {
	const struct label *label;
	VEC(struct column_value *) values;
	struct hashset by_value;
	size_t kept; /* how many are listed; the others share the next number */
};

/* Both kinds of set start with what tells them apart. */
struct full_set {
	struct full_key {
		union label_value values[MOST_COLUMNS];
		uint32_t is_idle, marks;
	} key;
	struct column_value **values;
	uint32_t listed; /* the number of the set that it is listed as */
};

struct listed_set {
	struct listed_key {
		uint32_t ranks[MOST_COLUMNS];
		uint32_t is_idle, marks;
	} key;
	uint32_t number;
};

struct page_labels {
	const struct weight *weight;
	const struct why_marks *marks; /* or NULL */
	struct label_column columns[MOST_COLUMNS];
	size_t column_count;
	VEC(struct full_set *) full, by_entry;
	VEC(struct listed_set *) listed;
	struct arena arena, listed_arena;
};

/* As `report` prints it, but unescaped and unpadded. NULL where there is no value. */
static const char *label_spelling(struct arena *arena, const struct label *label,
				  union label_value value)
{
	scoped(outbuf_free) struct outbuf out = { 0 };
	struct key_value cell = cell_of_label(label, value);

	if (!cell.text || label->type == LABEL_TEXT)
		return cell.text;
	out_cell(&out, &(struct sort_key){ .kind = KEY_LABEL, .label = label }, &cell, NULL);

	const char *text = outbuf_string(&out);

	text += strspn(text, " ");
	return arena_string(arena, text, strlen(text));
}

static bool is_value(const void *item, const void *key)
{
	return ((const struct column_value *)item)->value.bits == *(const uint64_t *)key;
}

static struct column_value *intern_value(struct page_labels *labels, struct label_column *column,
					 union label_value value)
{
	uint64_t hash = hash_mix(0, value.bits);
	struct column_value *known = hashset_find(&column->by_value, hash, is_value, &value.bits);

	if (!known) {
		known = arena_alloc(&labels->arena, sizeof(*known));
		*known = (struct column_value){ value, .rank = (uint32_t)column->values.count };
		hashset_add(&column->by_value, hash, known);
		vec_push(&column->values, known);
	}
	return known;
}

static bool is_full_set(const void *item, const void *key)
{
	return !memcmp(item, key, sizeof(struct full_key));
}

static struct full_set *intern_full_set(struct page_labels *labels, struct hashset *sets,
					const struct profile_entry *entry)
{
	const struct weight *weight = labels->weight;
	struct full_key key = { { { .text = entry->comm } },
				weight->may_be_idle && labels_say_idle(weight, entry->labels) };

	if (labels->marks && entry->index < labels->marks->by_entry.count)
		key.marks = labels->marks->by_entry.items[entry->index];
	for (size_t i = 1; i < labels->column_count; i++)
		key.values[i] = entry->labels[labels->columns[i].label - weight->labels];

	uint64_t hash = hash_bytes(key.values, labels->column_count * sizeof(*key.values));
	struct full_set *set = hashset_find(sets, hash, is_full_set, &key);

	if (set)
		return set;
	set = arena_alloc(&labels->arena, sizeof(*set));
	set->key = key;
	set->values = arena_alloc(&labels->arena, labels->column_count * sizeof(void *));
	for (size_t i = 0; i < labels->column_count; i++)
		set->values[i] = intern_value(labels, &labels->columns[i], key.values[i]);
	hashset_add(sets, hash, set);
	vec_push(&labels->full, set);
	return set;
}

static int compare_values(const void *left, const void *right)
{
	const struct column_value *a = *(struct column_value *const *)left;
	const struct column_value *b = *(struct column_value *const *)right;

	return ORDER(b->weight, a->weight) ?: ORDER(a->rank, b->rank);
}

static void rank_values(struct label_column *column)
{
	hashset_free(&column->by_value);
	vec_sort(&column->values, compare_values);
	for (uint32_t i = 0; i < column->values.count; i++)
		column->values.items[i]->rank = i;
	column->kept = MIN(column->values.count, MOST_VALUES);
}

static bool is_listed_set(const void *item, const void *key)
{
	return !memcmp(item, key, sizeof(struct listed_key));
}

static void list_sets(struct page_labels *labels)
{
	scoped(hashset_free) struct hashset sets = { 0 };

	labels->listed.count = 0;
	arena_free(&labels->listed_arena);
	vec_each(full, &labels->full) {
		struct listed_set wanted = { { .is_idle = (*full)->key.is_idle,
					       .marks = (*full)->key.marks },
					     (uint32_t)labels->listed.count };

		for (size_t i = 0; i < labels->column_count; i++)
			wanted.key.ranks[i] =
				(uint32_t)MIN((*full)->values[i]->rank, labels->columns[i].kept);

		uint64_t hash = hash_bytes(&wanted.key, sizeof(wanted.key));
		struct listed_set *set = hashset_find(&sets, hash, is_listed_set, &wanted.key);

		if (!set) {
			set = arena_copy(&labels->listed_arena, &wanted, sizeof(wanted));
			hashset_add(&sets, hash, set);
			vec_push(&labels->listed, set);
		}
		(*full)->listed = set->number;
	}
}

bool labels_merge_more(struct page_labels *labels, size_t fewest)
{
	struct label_column *longest = labels->columns;

	for (size_t i = 1; i < labels->column_count; i++)
		if (labels->columns[i].kept >= longest->kept)
			longest = &labels->columns[i];
	if (longest->kept <= fewest)
		return false;
	longest->kept = MAX(longest->kept / 2, fewest);
	list_sets(labels);
	return true;
}

struct page_labels *labels_new(const struct tally *tally, const struct why_marks *marks)
{
	struct page_labels *labels = xcalloc(1, sizeof(*labels));
	const struct weight *weight = labels->weight = tally->weight;
	scoped(hashset_free) struct hashset sets = { 0 };
	unsigned kept = labels_worth_keeping(weight);

	labels->marks = marks;
	labels->columns[labels->column_count++].label = &thread_name;
	for (unsigned i = 0; i < weight->label_count; i++)
		if (kept & 1U << i)
			labels->columns[labels->column_count++].label = &weight->labels[i];
	vec_reserve(&labels->by_entry, tally->entries.count);
	vec_each(entry, &tally->entries) {
		struct full_set *set = intern_full_set(labels, &sets, *entry);

		for (size_t i = 0; i < labels->column_count; i++)
			set->values[i]->weight += (*entry)->amount.weight;
		vec_push(&labels->by_entry, set);
	}
	for (size_t i = 0; i < labels->column_count; i++)
		rank_values(&labels->columns[i]);
	for (list_sets(labels); labels->listed.count > MOST_SETS;)
		labels_merge_more(labels, 0);
	return labels;
}

void labels_free(struct page_labels *labels)
{
	if (!labels)
		return;
	for (size_t i = 0; i < labels->column_count; i++)
		vec_free(&labels->columns[i].values);
	vec_free(&labels->full);
	vec_free(&labels->by_entry);
	vec_free(&labels->listed);
	arena_free(&labels->arena);
	arena_free(&labels->listed_arena);
	free(labels);
}

uint32_t labels_set_of(const struct page_labels *labels, uint32_t entry)
{
	return labels->by_entry.items[entry]->listed;
}

static void out_column(struct outbuf *out, const struct label_column *column)
{
	scoped(arena_free) struct arena arena = { 0 };
	const struct label *label = column->label;

	out_comma(out);
	out_char(out, '{');
	out_label_member(out, "name", label->name);
	out_label_member(out, "heading", label->heading);
	out_label_member(out, "help", label->help);
	out_number_member(out, "merged", column->values.count - column->kept);
	out_text(out, ",\"values\":[");
	for (size_t i = 0; i < column->kept; i++) {
		out_comma(out);
		out_label(out,
			  label_spelling(&arena, label, column->values.items[i]->value) ?: "-");
	}
	if (column->kept < column->values.count) {
		out_comma(out);
		out_label(out, "[other]");
	}
	out_text(out, "]}");
}

void out_labels(struct outbuf *out, const struct page_labels *labels)
{
	const struct weight *weight = labels->weight;

	out_text(out, ",\"labels\":[");
	for (size_t i = 0; i < labels->column_count; i++)
		out_column(out, &labels->columns[i]);
	out_text(out, "],\"labelsLeftOut\":[");
	for (unsigned i = 0; i < weight->label_count; i++) {
		if (labels_worth_keeping(weight) & 1U << i)
			continue;
		out_comma(out);
		out_label(out, weight->labels[i].name);
	}
	out_text(out, "],\"sets\":[");
	vec_each(set, &labels->listed) {
		out_comma(out);
		out_char(out, '[');
		for (size_t i = 0; i < labels->column_count; i++) {
			out_unsigned(out, (*set)->key.ranks[i]);
			out_char(out, ',');
		}
		out_text(out, (*set)->key.is_idle ? "1]" : "0]");
	}
	out_char(out, ']');
	if (!labels->marks)
		return;
	out_text(out, ",\"setMarks\":[");
	vec_each(set, &labels->listed) {
		out_comma(out);
		out_unsigned(out, (*set)->key.marks);
	}
	out_char(out, ']');
}
