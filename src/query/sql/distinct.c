#include "query/sql/distinct.h"

#include "base/compare.h"
#include "base/cursor.h"
#include "base/hash.h"
#include "base/memory.h"

/* All zeros, as SQLite hands it over, is an empty one. */
struct distinct_values {
	struct intmap integers, reals; /* a real that equals an integer is kept as that integer */
	struct hashset texts, blobs;   /* of struct bytes, each followed by its data */
};

static void add_bytes(struct hashset *set, const void *data, sqlite3_value *value)
{
	struct bytes content = { data ?: "", (size_t)sqlite3_value_bytes(value) };
	uint64_t hash = hash_bytes(content.data, content.size);

	if (hashset_find(set, hash, has_same_bytes, &content))
		return;

	struct bytes *kept = xmalloc(sizeof(*kept) + content.size);

	*kept = (struct bytes){ memcpy(kept + 1, content.data, content.size), content.size };
	hashset_add(set, hash, kept);
}

static void add_real(struct distinct_values *seen, double real)
{
	uint64_t bits;

	memcpy(&bits, &real, sizeof(bits));
	if (real >= -0x1p63 && real < 0x1p63 && (double)(int64_t)real == real)
		intmap_put(&seen->integers, (uint64_t)(int64_t)real, seen);
	else
		intmap_put(&seen->reals, bits, seen);
}

static void add_value(sqlite3_context *context, int count, sqlite3_value **arguments)
{
	struct distinct_values *seen = sqlite3_aggregate_context(context, sizeof(*seen));
	sqlite3_value *value = arguments[0];
	int type = sqlite3_value_type(value);

	if (!seen)
		out_of_memory();
	if (type == SQLITE_INTEGER)
		intmap_put(&seen->integers, (uint64_t)sqlite3_value_int64(value), seen);
	else if (type == SQLITE_FLOAT)
		add_real(seen, sqlite3_value_double(value));
	else if (type == SQLITE_TEXT)
		add_bytes(&seen->texts, sqlite3_value_text(value), value);
	else if (type == SQLITE_BLOB)
		add_bytes(&seen->blobs, sqlite3_value_blob(value), value);
}

static void free_with_items(struct hashset *set)
{
	hashset_each(slot, set)
		free(slot->value);
	hashset_free(set);
}

static void finish_count(sqlite3_context *context)
{
	struct distinct_values none = { 0 }, *seen = sqlite3_aggregate_context(context, 0) ?: &none;

	sqlite3_result_int64(context,
			     (int64_t)(seen->integers.count + seen->reals.count +
				       seen->texts.by_hash.count + seen->blobs.by_hash.count));
	intmap_free(&seen->integers);
	intmap_free(&seen->reals);
	free_with_items(&seen->texts);
	free_with_items(&seen->blobs);
}

void distinct_attach(sqlite3 *database)
{
	if (sqlite3_create_function(database, COUNT_DISTINCT_FUNCTION, 1,
				    SQLITE_UTF8 | SQLITE_DETERMINISTIC | SQLITE_INNOCUOUS, NULL,
				    NULL, add_value, finish_count))
		out_of_memory();
}
