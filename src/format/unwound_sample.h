/*
 * A sample that dwell unwound while recording. Its event has registers and stack bytes, but the
 * sample has neither: its call chain goes on into user frames, each return address less one, as the
 * unwinder gives them. The rest is in bits of `misc` that the kernel leaves unused in a sample.
 */
#pragma once

#include "base/outbuf.h"
#include "format/record.h"

enum {
	MISC_UNWOUND = 1 << 12,
	MISC_UNWOUND_VERSION = 1 << 3, /* 0; with 1, the sample is read as any other chain */
	UNWOUND_END_SHIFT = 9,	       /* 3 bits: an `enum stack_end` */
	UNWOUND_WANTED_SHIFT = 4, /* 5 bits: the power of two that would reach the root, or 0 */
	UNWOUND_END_MASK = 7,
	UNWOUND_WANTED_MASK = 31,
};

static inline uint16_t unwound_misc(unsigned end, unsigned wanted_power)
{
	return (uint16_t)(MISC_UNWOUND | end << UNWOUND_END_SHIFT |
			  MIN(wanted_power, UNWOUND_WANTED_MASK) << UNWOUND_WANTED_SHIFT);
}

static inline bool sample_is_unwound(const struct record *sample)
{
	return (sample->misc & (MISC_UNWOUND | MISC_UNWOUND_VERSION)) == MISC_UNWOUND &&
	       event_has(sample->event, PERF_SAMPLE_STACK_USER);
}

static inline unsigned unwound_end(const struct record *sample)
{
	return sample->misc >> UNWOUND_END_SHIFT & UNWOUND_END_MASK;
}

static inline unsigned unwound_wanted_power(const struct record *sample)
{
	return sample->misc >> UNWOUND_WANTED_SHIFT & UNWOUND_WANTED_MASK;
}

/*
 * A chain's two parts, without the mark between them. Where a sample with stack bytes has user
 * frames too, they are the kernel's walk of frame pointers, which is there to help the unwinder.
 */
struct words chain_kernel_part(struct words chain);
struct words chain_user_part(struct words chain);

/* All of these are for a sample that has a call chain, user registers and a field for a stack. */

/* Where it goes on after its stack bytes. */
const uint8_t *sample_after_stack(const struct sample_details *details);
/* The most user frames that fit. */
size_t unwound_sample_room(const struct record *sample, const struct sample_details *details);
/* Writes it up to its user frames, which the caller adds. Returns where it starts. */
size_t unwound_sample_begin(struct outbuf *out, const struct record *sample, size_t depth,
			    uint16_t misc);
void unwound_sample_end(struct outbuf *out, size_t start, const struct record *sample,
			const struct sample_details *details);
