/* `evlist`: the events of a recording, a line each. */
#pragma once

#include "format/header.h"

struct event_list_options {
	bool frequency, groups, attributes, trace_fields, omits_tip;
};

void event_list_print(const struct header *header, const struct event_list_options *options,
		      struct outbuf *out);
