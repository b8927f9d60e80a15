/* Which of a tracepoint's fields go to which of its handler's parameters. */
#pragma once

#include "base/reporter.h"
#include "base/vec.h"
#include "scripting/engine.h"

/* Name, context, CPU, seconds, nanoseconds, thread, its name, and the call chain. */
enum {
	COMMON_ARGUMENTS = 8
};

struct binding {
	size_t common_count;		     /* how many of the common arguments come first */
	VEC(const struct tp_field *) fields; /* NULL for a parameter that names no field */
	bool wants_sample;		     /* perf_sample_dict comes last */
};

/*
 * By position where the counts fit, as perf does, and otherwise by name, since kernels gain and
 * lose fields. `name` is the handler's, for messages.
 */
struct error *bind_fields(struct binding *binding, const struct tp_format *format, const char *name,
			  const struct signature *signature, const struct reporter *reporter);

/* Whether a handler whose usual arguments are `count` asks for perf_sample_dict after them. */
static inline bool asks_for_sample(const struct signature *signature, size_t count)
{
	return signature->count == count + 1;
}
