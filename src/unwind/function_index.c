#include "unwind/function_index.h"

/* Each entry has two distances from the index: to a function, and to its rules. */
static uint64_t start_at(struct words table, size_t entry, uint64_t index_address)
{
	return index_address +
	       (uint64_t)(int32_t)load_u32(table.data + entry * sizeof(uint64_t), table.swap);
}

bool function_index_bounds(struct cursor index, uint64_t index_address, uint64_t address,
			   uint64_t *start, uint64_t *end)
{
	/* Version 1, then how the pointer, the count and the table are encoded: all in 4 bytes. */
	static const uint8_t usual_head[] = { 0x01, 0x1b, 0x03, 0x3b };
	const uint8_t *head = cursor_take(&index, sizeof(usual_head));

	if (!head || memcmp(head, usual_head, sizeof(usual_head)) != 0)
		return false;
	cursor_u32(&index);

	struct words table = cursor_words(&index, cursor_u32(&index), 1);
	size_t low = 0, high = table.count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (start_at(table, middle, index_address) <= address)
			low = middle + 1;
		else
			high = middle;
	}

	uint64_t next = low < table.count ? start_at(table, low, index_address) : index_address;

	if (!low || next <= address)
		return false;
	*start = start_at(table, low - 1, index_address);
	*end = next;
	return true;
}
