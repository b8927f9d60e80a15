/* `script --json`: an object a line for each sample, record or counter's reading. */
#pragma once

#include "base/sink.h"
#include "model/session.h"
#include "model/shown_records.h"

struct json_lines_options {
	bool hide_stacks;
	struct shown_records records; /* tasks, maps, switches and losses alone */
};

/* Runs the session's pipeline. */
struct error *json_lines_print(struct session *session, const struct json_lines_options *options,
			       const struct sink *sink);
