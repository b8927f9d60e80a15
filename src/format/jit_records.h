/* What the mappings of a recording say of JIT compilers. */
#pragma once

#include "format/record.h"

#define JITDUMP_PATTERN "*/jit-[0-9]*.dump"

/*
 * A GENERATION_MARK, on a compiler's mapping that the recorder read from /proc. The rest of the
 * field is how many microseconds the process's time namespace puts its clock ahead.
 */
#define GENERATION_CLOCK_OFFSET (UINT64_C(0xd2) << 56)

static inline uint64_t generation_of_clock_offset(int64_t offset)
{
	return GENERATION_CLOCK_OFFSET |
	       ((uint64_t)(offset / (int64_t)NS_PER_US) & ~GENERATION_MARK);
}

static inline bool clock_offset_of_generation(uint64_t generation, int64_t *offset)
{
	int64_t microseconds = (int64_t)(generation << CHAR_BIT) >> CHAR_BIT;

	*offset = (int64_t)((uint64_t)microseconds * NS_PER_US);
	return (generation & GENERATION_MARK) == GENERATION_CLOCK_OFFSET;
}
