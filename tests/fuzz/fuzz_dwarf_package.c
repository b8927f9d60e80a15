#include "symbols/dwarf_package.h"

#include "base/cursor.h"

/* A byte for the byte order, a unit's id, and an index, which also stands for every section. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct cursor input = cursor_over(data, size, false);
	struct unit_sections sections = { .is_big_endian = cursor_u8(&input) & 1 };
	uint64_t id = cursor_u64(&input);
	struct bytes index = cursor_bytes(&input, cursor_left(&input));

	for (size_t i = 0; i < UNIT_SECTION_COUNT; i++)
		sections.of[i] = index;
	if (!package_select_unit(index, id, &sections))
		return 0;
	for (size_t i = 0; i < UNIT_SECTION_COUNT; i++) {
		struct bytes share = sections.of[i];

		if (share.size &&
		    (share.data < index.data || share.data + share.size > data + size))
			__builtin_trap();
	}
	return 0;
}
