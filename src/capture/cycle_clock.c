#include "capture/cycle_clock.h"

#include "capture/host_description.h"
#include "format/jit_records.h"

enum {
	TRIES = 4,
	SHORTEST_SPAN = 4000000, /* ns, which gives the rate to a few parts in a million */
	RATE_SHIFT = 26,	 /* A counter of 4 MHz still has a product that fits. */
};

static uint64_t cycles_now(void)
{
	uint64_t cycles = 0;

#if defined(__x86_64__) || defined(__i386__)
	cycles = __builtin_ia32_rdtsc();
#elif defined(__aarch64__)
	__asm__ volatile("isb; mrs %0, cntvct_el0" : "=r"(cycles));
#endif
	return cycles;
}

/* The quickest of a few tries, as any may be interrupted. */
struct cycle_reading cycle_clock_read(clockid_t clock)
{
	struct cycle_reading best = { 0 };
	uint64_t least = UINT64_MAX;

	for (int i = 0; i < TRIES; i++) {
		uint64_t before = cycles_now(), time = machine_time(clock);
		uint64_t taken = cycles_now() - before;

		if (taken < least) {
			best = (struct cycle_reading){ before + taken / 2, time };
			least = taken;
		}
	}
	return best;
}

void describe_cycle_clock(struct outbuf *out, clockid_t clock, struct cycle_reading earlier)
{
	uint64_t span = machine_time(clock) - earlier.time;

	if (earlier.cycles && span < SHORTEST_SPAN)
		nanosleep(&(struct timespec){ .tv_nsec = (long)(SHORTEST_SPAN - span) }, NULL);

	struct cycle_reading now = cycle_clock_read(clock);
	struct {
		struct perf_event_header header;
		struct cycle_conversion by;
	} record = { { RECORD_TIME_CONV, .size = sizeof(record) },
		     { .shift = RATE_SHIFT, .has_zero = true } };

	if (now.cycles <= earlier.cycles || now.time <= earlier.time)
		return;
	record.by.multiplier = (uint64_t)((double)(now.time - earlier.time) * (1 << RATE_SHIFT) /
					  (double)(now.cycles - earlier.cycles));
	record.by.zero =
		now.time - machine_clock_offset(clock) - time_of_cycles(&record.by, now.cycles);
	out_bytes(out, &record, sizeof(record));
}
