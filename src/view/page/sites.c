#include "view/page/sites.h"

#include "view/page/document.h"

enum {
	MOST_ROWS = 5000
};

struct site {
	struct site_labels {
		const char *name, *cache; /* interned; or NULL */
	} labels;
	struct amount allocated, live;
};

struct site_table {
	VEC(struct site *) rows;
	struct hashset by_labels;
	struct arena arena;
};

static void site_table_free(struct site_table *table)
{
	vec_free(&table->rows);
	hashset_free(&table->by_labels);
	arena_free(&table->arena);
}

static bool has_labels(const void *site, const void *labels)
{
	return !memcmp(site, labels, sizeof(struct site_labels));
}

static void add_tally(struct site_table *table, const struct tally *tally, bool is_live)
{
	vec_each(entry, &tally->entries) {
		struct site_labels labels = { (*entry)->labels[0].text, (*entry)->labels[1].text };
		uint64_t hash = hash_bytes(&labels, sizeof(labels));
		struct site *site = hashset_find(&table->by_labels, hash, has_labels, &labels);

		if (!site) {
			site = arena_copy(&table->arena, &(struct site){ labels }, sizeof(*site));
			hashset_add(&table->by_labels, hash, site);
			vec_push(&table->rows, site);
		}
		amount_add(is_live ? &site->live : &site->allocated, (*entry)->amount);
	}
}

static int compare_sites(const void *left, const void *right)
{
	const struct site *a = *(struct site *const *)left, *b = *(struct site *const *)right;

	return ORDER(b->allocated.weight, a->allocated.weight)
		       ?: strcmp(a->labels.name ?: "", b->labels.name ?: "")
		       ?: strcmp(a->labels.cache ?: "", b->labels.cache ?: "");
}

static void out_site(struct outbuf *out, const struct site *site)
{
	out_comma(out);
	out_char(out, '{');
	out_label_member(out, "name", site->labels.name ?: "-");
	out_label_member(out, "cache", site->labels.cache ?: "");
	out_number_member(out, "bytes", site->allocated.weight);
	out_number_member(out, "count", site->allocated.count);
	out_number_member(out, "liveBytes", site->live.weight);
	out_number_member(out, "liveCount", site->live.count);
	out_char(out, '}');
}

void out_sites(struct outbuf *out, const struct page_gathering *gathering)
{
	scoped(site_table_free) struct site_table table = { 0 };

	vec_each(reading, &gathering->readings) {
		vec_each(tally, &(*reading)->tallies) {
			const char *weight = (*tally)->weight->name;
			bool is_live = !strcmp(weight, "live-bytes");

			if (is_live || !strcmp(weight, "alloc-bytes"))
				add_tally(&table, *tally, is_live);
		}
	}

	size_t shown = MIN(table.rows.count, MOST_ROWS);

	vec_sort(&table.rows, compare_sites);
	out_text(out, "{\"rows\":[");
	for (size_t i = 0; i < shown; i++)
		out_site(out, table.rows.items[i]);
	out_char(out, ']');
	out_number_member(out, "leftOut", table.rows.count - shown);
	out_char(out, '}');
}
