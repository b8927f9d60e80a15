#include "rewrite/record/path_sieve.h"

/* The longest that a thread is taken to be held up between a path and its entry. */
#define LONGEST_GAP (2000 * NS_PER_MS)
/* Without every birth and death, only haste rules out that the tid has changed hands. */
#define LONGEST_BLIND_GAP (100 * NS_PER_US)

struct sieve_item {
	uint64_t time;
	size_t offset; /* of a path's sample */
	uint32_t pid, tid, call;
	enum {
		SIEVE_PATH,
		SIEVE_ENTRY,
		SIEVE_BOUNDARY
	} kind;
	bool has_waited;
};

static void add(struct path_sieve *sieve, struct sieve_item item)
{
	vec_push(&sieve->items, item);
	sieve->latest_time = MAX(sieve->latest_time, item.time);
}

void sieve_add_path(struct path_sieve *sieve, const struct identified_sample *path, uint32_t call)
{
	if (!path->tid) /* It is outside dwell's pid namespace. */
		return;
	add(sieve, (struct sieve_item){ path->time, sieve->paths.size, path->pid, path->tid, call,
					SIEVE_PATH });
	out_bytes(&sieve->paths, path, path->header.size);
}

void sieve_add_entry(struct path_sieve *sieve, const struct identified_sample *entry, uint32_t call)
{
	add(sieve,
	    (struct sieve_item){ entry->time, 0, entry->pid, entry->tid, call, SIEVE_ENTRY });
}

void sieve_add_birth_or_death(struct path_sieve *sieve, uint32_t tid, uint64_t time)
{
	add(sieve, (struct sieve_item){ time, .tid = tid, .kind = SIEVE_BOUNDARY });
}

static int compare_times(const void *left, const void *right)
{
	const struct sieve_item *a = left, *b = right;

	return ORDER(a->time, b->time) ?: ORDER(a->kind, b->kind);
}

static int compare_threads(const void *left, const void *right)
{
	const struct sieve_item *a = left, *b = right;

	return ORDER(a->tid, b->tid) ?: compare_times(a, b);
}

/* They are neighbours, and have one tid. */
static bool are_one_call(const struct path_sieve *sieve, const struct sieve_item *first,
			 const struct sieve_item *second)
{
	return first->kind != second->kind && first->kind != SIEVE_BOUNDARY &&
	       second->kind != SIEVE_BOUNDARY && first->pid == second->pid &&
	       first->call == second->call &&
	       second->time - first->time <=
		       (sieve->has_missed_births ? LONGEST_BLIND_GAP : LONGEST_GAP);
}

static struct sieve_item path_of_call(struct sieve_item first, struct sieve_item second)
{
	if (first.kind != SIEVE_PATH)
		return second;
	if (first.has_waited)
		first.time = MAX(first.time, second.time - 1);
	return first;
}

/* Returns where in `out` it went. */
static size_t copy_path(const struct path_sieve *sieve, const struct sieve_item *item,
			struct outbuf *out)
{
	struct identified_sample *path = (void *)(sieve->earlier_paths.data + item->offset);

	path->time = item->time;
	out_bytes(out, path, path->header.size);
	return out->size - path->header.size;
}

/* Rings are read in turn, so anything may wait a round. Only a thread's last can be held up more.
 */
static bool may_wait(const struct path_sieve *sieve, const struct sieve_item *item, bool is_last)
{
	return !item->has_waited || (is_last && sieve->latest_time - item->time <= LONGEST_GAP);
}

struct bytes sieve_end_round(struct path_sieve *sieve)
{
	struct sieve_item *items = sieve->items.items;
	const struct outbuf paths = sieve->paths;
	const size_t count = sieve->items.count;
	VEC(struct sieve_item) passed = { 0 };
	size_t waiting = 0;

	if (!count)
		return (struct bytes){ 0 };
	sieve->paths = sieve->earlier_paths;
	sieve->earlier_paths = paths;
	sieve->paths.size = sieve->passed.size = 0;
	qsort(items, count, sizeof(*items), compare_threads);
	for (size_t i = 0; i < count; i++) {
		struct sieve_item item = items[i];
		bool is_last = i + 1 == count || items[i + 1].tid != item.tid;
		bool guards_one = item.kind == SIEVE_BOUNDARY && waiting &&
				  items[waiting - 1].tid == item.tid &&
				  items[waiting - 1].kind != SIEVE_BOUNDARY;

		if (!is_last && are_one_call(sieve, &item, &items[i + 1])) {
			i++;
			vec_push(&passed, path_of_call(item, items[i]));
		} else if (guards_one || may_wait(sieve, &item, is_last)) {
			if (item.kind == SIEVE_PATH)
				item.offset = copy_path(sieve, &item, &sieve->paths);
			item.has_waited = true;
			items[waiting++] = item;
		} else {
			sieve->entries_without_path += item.kind == SIEVE_ENTRY;
		}
	}
	sieve->items.count = waiting;
	if (passed.count)
		qsort(passed.items, passed.count, sizeof(*passed.items), compare_times);
	vec_each(item, &passed)
		copy_path(sieve, item, &sieve->passed);
	vec_free(&passed);
	return outbuf_bytes(&sieve->passed);
}

uint64_t sieve_entries_without_path(const struct path_sieve *sieve)
{
	uint64_t count = sieve->entries_without_path;

	vec_each(item, &sieve->items)
		count += item->kind == SIEVE_ENTRY;
	return count;
}

void sieve_free(struct path_sieve *sieve)
{
	vec_free(&sieve->items);
	outbuf_free(&sieve->paths);
	outbuf_free(&sieve->earlier_paths);
	outbuf_free(&sieve->passed);
}
