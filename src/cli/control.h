/* The options of `record` and `stat` that say when, and for which cgroups, events are on. */
#pragma once

#include "capture/control.h"
#include "cli/options.h"

struct error *option_set_delay(void *target, const char *value);   /* unsigned */
struct error *option_set_control(void *target, const char *value); /* struct control_options */
struct error *option_add_cgroups(void *target, const char *value); /* struct event_list */

/* clang-format off */
/* Takes a struct record_options or a struct counting_options. */
#define CONTROL_OPTIONS(options) \
	OPTION_CALL('D', "delay", VALUE_REQUIRED, "MS", option_set_delay, \
		    TYPED(unsigned, &(options)->delay_ms), \
		    "turn the events on this long after the start;\n" \
		    "-1 leaves that to --control"), \
	CHANNEL_OPTION(options)

#define CHANNEL_OPTION(options) \
	OPTION_CALL(0, "control", VALUE_REQUIRED, "CHANNEL", option_set_control, \
		    TYPED(struct control_options, &(options)->control), \
		    "take commands such as enable and disable from\n" \
		    "fifo:CTL[,ACK] or fd:CTL[,ACK]")

#define CGROUP_OPTION(list) \
	OPTION_CALL('G', "cgroup", VALUE_REQUIRED, "LIST", option_add_cgroups, \
		    TYPED(struct event_list, list), \
		    "with -a, only in this cgroup; or one for each event before it")
/* clang-format on */

/* Once the options are parsed. */
void control_options_settle(struct control_options *options, unsigned delay_ms, bool quiet);
