/* What the mappings of a recording say of JIT compilers. */
#pragma once

#include "format/record.h"

#define JITDUMP_PATTERN "*/jit-[0-9]*.dump"

/*
 * A GENERATION_MARK, on a compiler's mapping that the recorder read from /proc. The rest of the
 * field is how many microseconds the process's time namespace puts its clock ahead.
 */
#define GENERATION_CLOCK_OFFSET (UINT64_C(0xd2) << 56)

/* A GENERATION_MARK, on anonymous code that lies in the text of a file that is still loaded. */
#define GENERATION_MOVED_TEXT (UINT64_C(0xd3) << 56)

/* The body of a TIME_CONV record, which turns the processor's cycles into the recording's times. */
struct cycle_conversion {
	uint64_t shift, multiplier, zero; /* the multiplier is 0 if nothing is known */
	uint64_t base, mask;		  /* of a counter that wraps */
	uint8_t has_zero, wraps, reserved[6];
};

static inline struct cycle_conversion record_cycle_conversion(const struct record *record)
{
	struct cursor body = record_body(record);
	struct cycle_conversion conversion = { 0 };

	conversion.shift = cursor_u64(&body);
	conversion.multiplier = cursor_u64(&body);
	conversion.zero = cursor_u64(&body);
	if (body.overrun || conversion.shift > 32)
		return (struct cycle_conversion){ 0 };
	/* Old records end here, and then these read as zeros. */
	conversion.base = cursor_u64(&body);
	conversion.mask = cursor_u64(&body);
	conversion.has_zero = cursor_u8(&body);
	conversion.wraps = cursor_u8(&body);
	return conversion;
}

static inline uint64_t time_of_cycles(const struct cycle_conversion *by, uint64_t cycles)
{
	if (by->wraps)
		cycles = by->base + ((cycles - by->base) & by->mask);

	uint64_t high = cycles >> by->shift, low = cycles - (high << by->shift);

	return by->zero + high * by->multiplier + (low * by->multiplier >> by->shift);
}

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
