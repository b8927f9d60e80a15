/*
 * -D: every record with its place, its bytes and its fields, in the lines of perf 6.1. Records come
 * in the order of the pass, and no filter applies to them.
 */
#pragma once

#include "base/sink.h"
#include "model/consumer.h"

/* The records, and then how many of each type there were. */
struct error *dump_records(struct session *session, const struct sink *sink);
/* Each record, followed by what `script`, the consumer of script_new(), prints for it. */
struct error *dump_records_with_lines(struct session *session, struct consumer *script,
				      const struct sink *sink);
