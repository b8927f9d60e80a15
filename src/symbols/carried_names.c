#include "symbols/carried_names.h"

#include <pthread.h>
#include <stdatomic.h>

#include "base/arena.h"
#include "base/hash.h"

enum {
	SIZE_CLASSES = 64
};

struct carried_name {
	struct carried_name *next;  /* in its bucket */
	uint64_t first, size;	    /* the addresses that it speaks of */
	uint64_t since, key, order; /* from when it holds; its record, and its place there */
	struct symbol symbol;	    /* as the record has it; with no name if there is none */
};

/*
 * Names come a few at a time, so they are hashed and not sorted. One of under 2^N bytes is filed
 * under N and its address less N bits; so it lies in the bucket of an address that it covers, or in
 * the one before.
 */
struct name_table {
	const char *key;
	_Atomic(uint64_t) size_classes; /* a bit for each N in use */
	struct intmap buckets;
};

struct carried_code {
	struct carried_names *names;
	const struct name_table *table;
	uint64_t base;
};

struct carried_names {
	bool keep_mangled;
	atomic_bool has_any;
	pthread_mutex_t lock;
	struct hashset tables;
	struct hashset symbols; /* those given out, one for each function at each place */
	struct intmap keys;	/* of the records so far */
	struct arena arena;
};

char *carried_code_key(const struct binary_identity *identity)
{
	char id[BUILD_ID_TEXT_SIZE];

	switch (identity->kind) {
	case BINARY_FILE:
		if (identity->fingerprint)
			return xasprintf("fingerprint %" PRIx64 " %s", identity->fingerprint,
					 identity->path);
		if (!identity->build_id.size)
			return NULL;
		return xasprintf("build %s %s", build_id_text(&identity->build_id, id),
				 identity->path);
	case BINARY_VDSO:
		return xstrdup(identity->is_32_bit ? "vdso32" : "vdso");
	/* A user who may not see kernel addresses records zeros, and is told nothing here. */
	case BINARY_KERNEL:
		return identity->start && identity->anchor ? xstrdup("kernel") : NULL;
	case BINARY_MODULE:
		return identity->start ? xasprintf("module %s", identity->path) : NULL;
	case BINARY_JIT:
		return xasprintf("jit %" PRId32, identity->pid);
	default:
		return NULL;
	}
}

uint64_t carried_code_base(const struct binary_identity *identity)
{
	return identity->kind == BINARY_KERNEL || identity->kind == BINARY_MODULE ? identity->start
										  : 0;
}

struct carried_names *carried_names_new(bool keep_mangled)
{
	struct carried_names *names = xcalloc(1, sizeof(*names));

	names->keep_mangled = keep_mangled;
	pthread_mutex_init(&names->lock, NULL);
	return names;
}

void carried_names_free(struct carried_names *names)
{
	hashset_each(slot, &names->tables)
		intmap_free(&((struct name_table *)slot->value)->buckets);
	hashset_free(&names->tables);
	hashset_free(&names->symbols);
	intmap_free(&names->keys);
	arena_free(&names->arena);
	pthread_mutex_destroy(&names->lock);
	free(names);
}

static const char *keep_text(struct carried_names *names, const char *text)
{
	return arena_string(&names->arena, text, strlen(text));
}

static bool has_key(const void *table, const void *key)
{
	return !strcmp(((const struct name_table *)table)->key, key);
}

static struct name_table *table_of(struct carried_names *names, const char *key)
{
	uint64_t hash = hash_bytes(key, strlen(key));
	struct name_table *table = hashset_find(&names->tables, hash, has_key, key);

	if (!table) {
		table = arena_alloc(&names->arena, sizeof(*table));
		table->key = keep_text(names, key);
		hashset_add(&names->tables, hash, table);
	}
	return table;
}

static uint64_t bucket_key(unsigned size_class, uint64_t number)
{
	return number * SIZE_CLASSES + size_class;
}

static void add_name(struct carried_names *names, struct name_table *table,
		     const struct name_entry *entry, uint64_t key, uint64_t order)
{
	bool is_timed = entry->flags & NAME_IS_TIMED;
	struct carried_name made = { .first = is_timed ? entry->address : entry->start,
				     .size = is_timed ? 1 : entry->size,
				     .since = entry->since,
				     .key = key,
				     .order = order,
				     .symbol = { entry->start, entry->start + entry->size,
						 .binding = entry->binding,
						 .is_label = entry->flags & NAME_IS_LABEL } };

	if (!made.size)
		return;
	if (*entry->mangled) {
		made.symbol.name = made.symbol.mangled = keep_text(names, entry->mangled);
		if (!names->keep_mangled && entry->name != entry->mangled)
			made.symbol.name = keep_text(names, entry->name);
	}

	struct carried_name *name = arena_copy(&names->arena, &made, sizeof(made));
	unsigned size_class = MIN(SIZE_CLASSES - __builtin_clzll(made.size), SIZE_CLASSES - 1);

	name->next =
		intmap_put(&table->buckets, bucket_key(size_class, made.first >> size_class), name);
	table->size_classes |= UINT64_C(1) << size_class;
}

void carried_names_add(struct carried_names *names, struct names_record record)
{
	struct name_entry entry;

	pthread_mutex_lock(&names->lock);
	if (!intmap_put(&names->keys, record.key, names)) {
		struct name_table *table = table_of(names, record.code);

		for (uint64_t order = 0; names_record_next(&record, &entry); order++)
			add_name(names, table, &entry, record.key, order);
		names->has_any = true;
	}
	pthread_mutex_unlock(&names->lock);
}

bool carried_names_are_empty(const struct carried_names *names)
{
	return !names->has_any;
}

struct carried_code *carried_code_of(struct carried_names *names,
				     const struct binary_identity *identity)
{
	static const struct name_table none;
	autofree char *key = carried_code_key(identity);
	struct carried_code *code;

	pthread_mutex_lock(&names->lock);
	code = arena_alloc(&names->arena, sizeof(*code));
	*code = (struct carried_code){ names, key ? table_of(names, key) : &none,
				       carried_code_base(identity) };
	pthread_mutex_unlock(&names->lock);
	return code;
}

bool carried_code_is_empty(const struct carried_code *code)
{
	return !code->table->size_classes;
}

/* The inner one, or else the later word. */
static bool is_better(const struct carried_name *name, const struct carried_name *other)
{
	return !other || (ORDER(other->size, name->size)
				  ?: ORDER(name->key, other->key)
				  ?: ORDER(name->order, other->order)) > 0;
}

static const struct carried_name *find_name(const struct name_table *table, uint64_t address,
					    uint64_t time)
{
	const struct carried_name *best = NULL;

	for (uint64_t left = table->size_classes; left && !best; left &= left - 1) {
		unsigned size_class = (unsigned)__builtin_ctzll(left);

		for (uint64_t back = 0; back < 2; back++) {
			const struct carried_name *name =
				intmap_get(&table->buckets,
					   bucket_key(size_class, (address >> size_class) - back));

			for (; name; name = name->next)
				if (address - name->first < name->size && name->since <= time &&
				    is_better(name, best))
					best = name;
		}
	}
	return best;
}

static bool is_same_symbol(const void *item, const void *key)
{
	const struct symbol *a = item, *b = key;

	return a->start == b->start && a->end == b->end && a->binding == b->binding &&
	       a->is_label == b->is_label && !strcmp(a->mangled, b->mangled) &&
	       !strcmp(a->name, b->name);
}

static const struct symbol *placed_symbol(struct carried_names *names, struct symbol symbol,
					  uint64_t base)
{
	symbol.start += base;
	symbol.end += base;

	uint64_t hash = hash_mix(hash_bytes(symbol.name, strlen(symbol.name)), symbol.start);
	struct symbol *placed = hashset_find(&names->symbols, hash, is_same_symbol, &symbol);

	if (!placed) {
		placed = arena_copy(&names->arena, &symbol, sizeof(symbol));
		hashset_add(&names->symbols, hash, placed);
	}
	return placed;
}

static const struct symbol *find_symbol(struct carried_code *code, uint64_t address, uint64_t time,
					bool is_nameless)
{
	const struct symbol *symbol = NULL;

	if (carried_code_is_empty(code))
		return NULL;
	pthread_mutex_lock(&code->names->lock);

	const struct carried_name *name = find_name(code->table, address - code->base, time);

	if (name && !name->symbol.name == is_nameless) {
		struct symbol found = name->symbol;

		if (is_nameless)
			found.name = found.mangled = "";
		symbol = placed_symbol(code->names, found, code->base);
	}
	pthread_mutex_unlock(&code->names->lock);
	return symbol;
}

const struct symbol *carried_symbol(struct carried_code *code, uint64_t address, uint64_t time)
{
	return find_symbol(code, address, time, false);
}

const struct symbol *carried_nameless_function(struct carried_code *code, uint64_t address)
{
	return find_symbol(code, address, 0, true);
}
