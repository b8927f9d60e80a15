#include "format/clocks.h"

#include <time.h>

const struct clock_name clock_names[CLOCK_ID_COUNT] = {
	[CLOCK_REALTIME] = { "realtime", "real" },
	[CLOCK_MONOTONIC] = { "monotonic", "mono" },
	[CLOCK_MONOTONIC_RAW] = { "monotonic_raw", "raw" },
	[CLOCK_BOOTTIME] = { "boottime", "boot" },
	[CLOCK_TAI] = { "tai", "tai" },
};
