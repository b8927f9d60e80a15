/* How code is shown: the options that `annotate` shares with the commands whose browsers show it.
 */
#pragma once

#include "cli/options.h"
#include "view/annotate/annotate.h"

struct error *annotation_set_style(void *target, const char *value);	    /* bool, for intel */
struct error *annotation_set_percent_type(void *target, const char *value); /* annotate_options */

/* clang-format off */
#define ANNOTATION_OPTIONS(options) \
	OPTION_CALL('M', "disassembler-style", VALUE_REQUIRED, "STYLE", annotation_set_style, \
		    &(options)->model.is_intel, "att (default) or intel, for x86"), \
	OPTION_FLAG(0, "asm-raw", &(options)->shows_bytes, "each instruction's bytes"), \
	OPTION_FLAG(0, "no-source", &(options)->model.omits_source, "instructions alone"), \
	OPTION_CALL(0, "percent-type", VALUE_REQUIRED, "TYPE", annotation_set_percent_type, \
		    options, \
		    "local-period (default), local-hits, global-period or\nglobal-hits: of " \
		    "the function or the recording, by\nweight or by count"), \
	OPTION_STRING(0, "prefix", "DIR", &(options)->model.prefix, "look for sources under DIR"), \
	OPTION_UNSIGNED(0, "prefix-strip", "N", &(options)->model.prefix_strip, \
			"without the first N folders of their paths"), \
	OPTION_TUNING(0, "objdump", VALUE_REQUIRED)
/* clang-format on */

struct error *annotation_options_check(const struct annotate_options *options);
