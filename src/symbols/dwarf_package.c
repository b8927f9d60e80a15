#include "symbols/dwarf_package.h"

#include "base/cursor.h"

enum {
	GNU_VERSION = 2,
	STANDARD_VERSION = 5,
};

/* DW_SECT_*, which older headers lack. */
static const uint32_t column_names[] = {
	[UNIT_INFO] = 1, [UNIT_ABBREV] = 3, [UNIT_STR_OFFSETS] = 6, [UNIT_RNGLISTS] = 8, /* in GNU's
											    version,
											    macros
											  */
};

struct package_index {
	uint32_t column_count, row_count, slot_count;
	struct bytes ids, rows;	     /* by slot; rows count from 1, and 0 marks a free slot */
	struct bytes columns;	     /* which section each stands for */
	struct bytes offsets, sizes; /* by row and column */
	bool swap;
};

static bool read_index(struct cursor cursor, struct package_index *index)
{
	struct cursor standard = cursor;

	if (cursor_u32(&cursor) != GNU_VERSION && cursor_u16(&standard) != STANDARD_VERSION)
		return false;
	index->swap = cursor.swap;
	index->column_count = cursor_u32(&cursor);
	index->row_count = cursor_u32(&cursor);
	index->slot_count = cursor_u32(&cursor);

	uint64_t cells = MIN((uint64_t)index->row_count * index->column_count, UINT32_MAX);

	index->ids = cursor_bytes(&cursor, (uint64_t)index->slot_count * sizeof(uint64_t));
	index->rows = cursor_bytes(&cursor, (uint64_t)index->slot_count * sizeof(uint32_t));
	index->columns = cursor_bytes(&cursor, (uint64_t)index->column_count * sizeof(uint32_t));
	index->offsets = cursor_bytes(&cursor, cells * sizeof(uint32_t));
	index->sizes = cursor_bytes(&cursor, cells * sizeof(uint32_t));
	return !cursor.overrun && cells < UINT32_MAX;
}

static uint32_t cell(const struct package_index *index, struct bytes table, size_t at)
{
	return load_u32(table.data + at * sizeof(uint32_t), index->swap);
}

/* 0 if there is none. The id's low half chooses the first slot, and its high half the stride. */
static uint32_t row_of(const struct package_index *index, uint64_t id)
{
	uint32_t slot = (uint32_t)id, stride = (uint32_t)(id >> 32) | 1;

	for (uint32_t tried = 0; tried < index->slot_count; tried++, slot += stride) {
		slot &= index->slot_count - 1;

		uint32_t row = cell(index, index->rows, slot);

		if (!row || load_u64(index->ids.data + slot * sizeof(id), index->swap) == id)
			return row <= index->row_count ? row : 0;
	}
	return 0;
}

static bool narrow(const struct package_index *index, uint32_t row, uint32_t name,
		   struct bytes *section)
{
	struct cursor whole = cursor_over(section->data, section->size, false);

	*section = (struct bytes){ 0 };
	for (uint32_t column = 0; column < index->column_count; column++) {
		size_t at = (size_t)(row - 1) * index->column_count + column;

		if (cell(index, index->columns, column) == name) {
			cursor_take(&whole, cell(index, index->offsets, at));
			*section = cursor_bytes(&whole, cell(index, index->sizes, at));
			break;
		}
	}
	return !whole.overrun;
}

bool package_select_unit(struct bytes bytes, uint64_t id, struct unit_sections *sections)
{
	bool swap = sections->is_big_endian != (BYTE_ORDER == BIG_ENDIAN);
	struct package_index index;
	uint32_t row;

	if (!read_index(cursor_over(bytes.data, bytes.size, swap), &index) ||
	    !(row = row_of(&index, id)))
		return false;
	for (size_t i = 0; i < ARRAY_SIZE(column_names); i++) {
		bool is_macros = i == UNIT_RNGLISTS && load_u32(bytes.data, swap) == GNU_VERSION;

		if (!is_macros && !narrow(&index, row, column_names[i], &sections->of[i]))
			return false;
	}
	return true;
}
