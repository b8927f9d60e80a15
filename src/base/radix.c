#include "base/radix.h"

#include "base/memory.h"

enum {
	DIGIT_BITS = 11,
	DIGITS = 1 << DIGIT_BITS,
	FEW = 32, /* for which counting the digits would cost more than the sort */
};

struct items {
	uint64_t *keys;
	uint32_t *rows;
};

static void insertion_sort(struct items items, size_t count)
{
	for (size_t i = 1; i < count; i++) {
		uint64_t key = items.keys[i];
		uint32_t row = items.rows ? items.rows[i] : 0;
		size_t at = i;

		for (; at && items.keys[at - 1] > key; at--) {
			items.keys[at] = items.keys[at - 1];
			if (items.rows)
				items.rows[at] = items.rows[at - 1];
		}
		items.keys[at] = key;
		if (items.rows)
			items.rows[at] = row;
	}
}

static void sort_by_digit(struct items from, struct items to, size_t count, unsigned shift)
{
	size_t starts[DIGITS] = { 0 };

	for (size_t i = 0; i < count; i++)
		starts[(from.keys[i] >> shift) % DIGITS]++;
	for (size_t digit = 0, total = 0; digit < DIGITS; digit++) {
		total += starts[digit];
		starts[digit] = total - starts[digit];
	}
	for (size_t i = 0; i < count; i++) {
		size_t at = starts[(from.keys[i] >> shift) % DIGITS]++;

		to.keys[at] = from.keys[i];
		if (from.rows)
			to.rows[at] = from.rows[i];
	}
}

/* The bits in which some keys differ; 0 if they are in order already. */
static uint64_t bits_to_sort(const uint64_t *keys, size_t count)
{
	uint64_t varying = 0;
	bool is_sorted = true;

	for (size_t i = 1; i < count; i++) {
		varying |= keys[i] ^ keys[0];
		is_sorted &= keys[i - 1] <= keys[i];
	}
	return is_sorted ? 0 : varying;
}

void radix_sort(uint64_t *keys, uint32_t *rows, size_t count)
{
	struct items sorted = { keys, rows };

	if (count <= FEW) {
		insertion_sort(sorted, count);
		return;
	}

	uint64_t left = bits_to_sort(keys, count);
	autofree uint64_t *spare_keys = xreallocarray(NULL, count, sizeof(*keys));
	autofree uint32_t *spare_rows = rows ? xreallocarray(NULL, count, sizeof(*rows)) : NULL;
	struct items spare = { spare_keys, spare_rows };

	while (left) {
		unsigned shift = (unsigned)__builtin_ctzll(left);
		struct items unsorted = sorted;

		sort_by_digit(unsorted, spare, count, shift);
		sorted = spare;
		spare = unsorted;
		left &= ~((uint64_t)(DIGITS - 1) << shift);
	}
	if (sorted.keys == keys)
		return;
	memcpy(keys, sorted.keys, count * sizeof(*keys));
	if (rows)
		memcpy(rows, sorted.rows, count * sizeof(*rows));
}
