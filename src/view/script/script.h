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
	bool latency_layout;	 /* -L */
	bool shows_kernel_paths; /* those of the files that the kernel's names came from */
	const char *stack_stops; /* a list of functions whose callers are left out; or NULL */
	const char *dump_prefix; /* or NULL; each event's lines go to PREFIX.EVENT.dump */
	struct shown_records records;
};

/* The options and the sink must outlive the consumer. */
struct error *script_new(struct session *session, const struct script_options *options,
			 const struct sink *sink, struct consumer **consumer);
/* --debug-mode: reads the whole session, and prints only what is out of order or lost. */
struct error *script_check_order(struct session *session, const struct sink *sink);
