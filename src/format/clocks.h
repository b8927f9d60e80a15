/* The clocks that a recording's times can be on. */
#pragma once

struct clock_name {
	const char *name, *short_name; /* NULL for other clocks */
};

enum {
	CLOCK_ID_COUNT = 12
};

/* By the kernel's clock id. */
extern const struct clock_name clock_names[CLOCK_ID_COUNT];
