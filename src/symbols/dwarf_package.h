/*
 * A .dwp package is many .dwo files laid end to end, section by section, with an index that gives
 * each unit's share of each section by the unit's id. The strings are common to all. The index is
 * version 5 for DWARF 5, and GNU's version 2 for DWARF 4. Its bytes are not trusted.
 */
#pragma once

#include "base/common.h"

enum unit_section {
	UNIT_INFO,
	UNIT_ABBREV,
	UNIT_STR_OFFSETS,
	UNIT_RNGLISTS,
	UNIT_STR,
	UNIT_ADDR, /* these two are the program's */
	UNIT_RANGES,
	UNIT_SECTION_COUNT,
};

/* What it takes to read a split unit's functions. */
struct unit_sections {
	struct bytes of[UNIT_SECTION_COUNT];
	bool is_big_endian;
};

/* Narrows a package's sections to one unit's. False if the index lacks it, or is damaged. */
bool package_select_unit(struct bytes index, uint64_t id, struct unit_sections *sections);
