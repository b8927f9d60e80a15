/* --hide-idle and --show-idle, for the commands that weigh time. The last one given counts. */
#pragma once

#include "cli/input.h"

/* The target is an enum idle_choice. */
struct error *option_hide_idle(void *target, const char *value);
struct error *option_show_idle(void *target, const char *value);

/* clang-format off */
#define IDLE_OPTIONS(options) \
	OPTION_CALL(0, "hide-idle", VALUE_NONE, NULL, option_hide_idle, &(options)->pipeline.idle, \
		    "set aside the time that threads only waited for work"), \
	OPTION_CALL(0, "show-idle", VALUE_NONE, NULL, option_show_idle, &(options)->pipeline.idle, \
		    "keep it, even in a table or page of wait-chain")
/* clang-format on */
