#include "analysis/causes/lock_names.h"

#include "model/sample.h"
#include "model/variables.h"

enum {
	LARGEST_LOCK = 56, /* pthread_rwlock_t */
	WORD_PAIR = 8,
};

struct named_lock {
	struct lock_place place;
	const char *name;
};

struct lock_place lock_place_of(struct lock_names *names, const struct sample *sample,
				uint64_t address, bool is_private)
{
	return (struct lock_place){
		address, is_private ? sample->thread->pid : 0,
		variable_at(&names->symbols, sample->user_maps, address).place
	};
}

static bool is_named_lock(const void *item, const void *key)
{
	const struct lock_place *a = &((const struct named_lock *)item)->place, *b = key;

	return a->address == b->address && a->pid == b->pid &&
	       a->variable.symbol == b->variable.symbol && a->variable.offset == b->variable.offset;
}

static char *spell(struct lock_place place)
{
	const struct symbol *symbol = place.variable.symbol;

	if (symbol && place.variable.offset)
		return xasprintf("%s+0x%" PRIx64, symbol->name, place.variable.offset);
	if (symbol)
		return xstrdup(symbol->name);
	if (place.pid)
		return xasprintf("[futex 0x%" PRIx64 " of %" PRId32 "]", place.address, place.pid);
	return xasprintf("[shared futex 0x%" PRIx64 "]", place.address);
}

/* Waiters on one condition variable or rwlock take either of two words that lie side by side. */
static void merge_words(struct lock_place *place, enum futex_kind kind)
{
	const struct symbol *symbol = place->variable.symbol;
	uint64_t excess = place->address % WORD_PAIR;

	if (kind != FUTEX_KIND_CONDITION && kind != FUTEX_KIND_RWLOCK && kind != FUTEX_KIND_BARRIER)
		return;
	if (symbol && symbol->end - symbol->start <= LARGEST_LOCK)
		excess = place->variable.offset;
	place->address -= excess;
	place->variable.offset -= MIN(excess, place->variable.offset);
}

const char *lock_name(struct lock_names *names, struct lock_place place, enum futex_kind kind)
{
	merge_words(&place, kind);

	uint64_t hash = hash_mix(hash_mix(0, place.address), (uint32_t)place.pid);
	struct named_lock *lock = hashset_find(&names->names, hash, is_named_lock, &place);

	if (!lock) {
		autofree char *name = spell(place);

		lock = arena_alloc(&names->arena, sizeof(*lock));
		*lock = (struct named_lock){ place, strpool_add(names->strings, name) };
		hashset_add(&names->names, hash, lock);
	}
	return lock->name;
}

void lock_names_free(struct lock_names *names)
{
	data_symbols_free(&names->symbols);
	hashset_free(&names->names);
	arena_free(&names->arena);
}
