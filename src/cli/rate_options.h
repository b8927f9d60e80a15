/* -F and -c: how often `record` and `top` sample. */
#pragma once

#include "cli/options.h"
#include "rewrite/record/record.h"

/* The target of both is a uint64_t. */
struct error *option_set_frequency(void *target, const char *value);
struct error *option_set_period(void *target, const char *value);

/* clang-format off */
/* Takes a struct record_options. */
#define RATE_OPTIONS(options) \
	OPTION_CALL('F', "freq", VALUE_REQUIRED, "HZ", option_set_frequency, &(options)->frequency, \
		    "samples a second, or max (default: 4000)"), \
	OPTION_CALL('c', "count", VALUE_REQUIRED, "N", option_set_period, &(options)->period, \
		    "take a sample every N events")
/* clang-format on */

/* After the options are parsed. */
struct error *check_rate(const struct record_options *options);
