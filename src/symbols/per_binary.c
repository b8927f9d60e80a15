#include "symbols/per_binary.h"

#include "base/memory.h"
#include "symbols/elf_file.h"

void per_binary_init(struct per_binary *table)
{
	*table = (struct per_binary){ 0 };
	pthread_mutex_init(&table->lock, NULL);
}

void per_binary_free(struct per_binary *table, void (*release)(void *value))
{
	intmap_each(entry, &table->slots) {
		struct binary_slot *slot = entry->value;

		if (slot->value)
			release(slot->value);
		pthread_mutex_destroy(&slot->lock);
		free(slot);
	}
	intmap_free(&table->slots);
	pthread_mutex_destroy(&table->lock);
}

struct binary_slot *per_binary_lock(struct per_binary *table, const struct binary *binary)
{
	pthread_mutex_lock(&table->lock);

	struct binary_slot *slot = intmap_get(&table->slots, binary->index);

	if (!slot) {
		slot = xcalloc(1, sizeof(*slot));
		slot->is_new = true;
		pthread_mutex_init(&slot->lock, NULL);
		intmap_put(&table->slots, binary->index, slot);
	}
	pthread_mutex_unlock(&table->lock);
	pthread_mutex_lock(&slot->lock);
	return slot;
}

void per_binary_unlock(struct binary_slot *slot)
{
	elfutils_check_memory();
	slot->is_new = false;
	pthread_mutex_unlock(&slot->lock);
}
