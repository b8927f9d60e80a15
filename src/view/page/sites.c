#include "view/page/sites.h"

#include "view/page/document.h"

enum {
	MOST_SITES = 5000
};

struct site {
	const char *name, *cache; /* interned, or NULL */
	struct amount allocated, live;
};

struct sites {
	VEC(struct site *) all;
	struct hashset by_name;
	struct arena arena;
};

static bool is_same_site(const void *item, const void *key)
{
	const struct site *a = item, *b = key;

	return a->name == b->name && a->cache == b->cache;
}

static struct site *site_of(struct sites *sites, const struct profile_entry *entry)
{
	struct site key = { entry->labels[LABEL_CALL_SITE], entry->labels[LABEL_CACHE] };
	uint64_t hash = hash_pointer(hash_pointer(0, key.name), key.cache);
	struct site *site = hashset_find(&sites->by_name, hash, is_same_site, &key);

	if (!site) {
		site = arena_copy(&sites->arena, &key, sizeof(key));
		hashset_add(&sites->by_name, hash, site);
		vec_push(&sites->all, site);
	}
	return site;
}

static void add_tally(struct sites *sites, const struct tally *tally)
{
	bool is_live = !strcmp(tally->weight_name, "live-bytes");

	if (!is_live && strcmp(tally->weight_name, "alloc-bytes") != 0)
		return;
	vec_each(entry, &tally->entries) {
		struct site *site = site_of(sites, *entry);

		amount_add(is_live ? &site->live : &site->allocated, (*entry)->amount);
	}
}

static int compare_sites(const void *left, const void *right)
{
	const struct site *a = *(struct site *const *)left, *b = *(struct site *const *)right;

	return ORDER(b->allocated.weight, a->allocated.weight)
		       ?: strcmp(a->name ?: "", b->name ?: "")
		       ?: strcmp(a->cache ?: "", b->cache ?: "");
}

void out_sites(struct outbuf *out, const struct page_gathering *gathering)
{
	struct sites sites = { 0 };

	vec_each(reading, &gathering->readings)
		vec_each(tally, &(*reading)->tallies)
			add_tally(&sites, *tally);
	vec_sort(&sites.all, compare_sites);
	out_text(out, "{\"rows\":[");
	for (size_t i = 0; i < MIN(sites.all.count, MOST_SITES); i++) {
		const struct site *site = sites.all.items[i];

		out_comma(out);
		out_char(out, '{');
		out_label_member(out, "name", site->name ?: "-");
		out_label_member(out, "cache", site->cache ?: "");
		out_number_member(out, "bytes", site->allocated.weight);
		out_number_member(out, "count", site->allocated.count);
		out_number_member(out, "liveBytes", site->live.weight);
		out_number_member(out, "liveCount", site->live.count);
		out_char(out, '}');
	}
	out_char(out, ']');
	out_number_member(out, "leftOut", sites.all.count - MIN(sites.all.count, MOST_SITES));
	out_char(out, '}');
	vec_free(&sites.all);
	hashset_free(&sites.by_name);
	arena_free(&sites.arena);
}
