/* `script`: a recording as text, a sample a line, in perf's layout. */
#pragma once

#include "base/sink.h"
#include "model/consumer.h"
#include "model/shown_records.h"
#include "view/script/fields.h"

struct script_options {
	struct field_choices fields;
	bool nanoseconds, relative_time, delta_time;
	bool hide_stacks, full_source_paths;
	struct shown_records records;
};

/* The options and the sink must outlive the consumer. */
struct error *script_new(struct session *session, const struct script_options *options,
			 const struct sink *sink, struct consumer **consumer);
