/* Ties the processor's cycle counter, by which a jitdump may be timed, to the clock of records. */
#pragma once

#include <time.h>

#include "base/outbuf.h"

struct cycle_reading {
	uint64_t cycles; /* 0 where no program can read them */
	uint64_t time;
};

struct cycle_reading cycle_clock_read(clockid_t clock);
/*
 * Appends a TIME_CONV record, by the rate since `earlier`; it waits a few milliseconds if that was
 * only just now.
 */
void describe_cycle_clock(struct outbuf *out, clockid_t clock, struct cycle_reading earlier);
