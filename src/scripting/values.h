/* A sample as the values that perf's scripts know. Each result lasts until its like is made. */
#pragma once

#include "model/session.h"
#include "scripting/field_values.h"

enum {
	MOST_SAMPLE_KEYS = 24,
	MOST_CALL_KEYS = 5,
	SYMBOL_KEYS = 4,
};

/* Set `session`, and leave the rest zero. */
struct sample_values {
	const struct session *session;
	struct script_value event[MOST_SAMPLE_KEYS], sample[MOST_SAMPLE_KEYS];
	struct script_value call[MOST_CALL_KEYS], symbol[SYMBOL_KEYS];
	struct sample_details details;
	VEC(struct script_value) readings, branches;
	VEC(const char *) build_ids;	/* by binary */
	VEC(const char *) source_lines; /* by frame */
	uint64_t data_source;
	const char *data_source_text;
	struct outbuf text, interrupt_registers, user_registers;
};

/* A sample with what it takes to describe it. */
struct script_sample {
	const struct sample *sample;
	struct resolver *resolver;
	struct calls calls;
};

void sample_values_free(struct sample_values *values);

/* With every part "not available" if the event does not record it. */
uint64_t data_source_of(const struct event *event, const struct sample_details *details);

/* perf_sample_dict. */
void put_event(struct sample_values *values, const struct script_sample *subject,
	       struct script_value *dict);
/* What that has under "sample". */
void put_sample(struct sample_values *values, const struct script_sample *subject,
		struct script_value *dict);
/* One entry of a call chain. */
struct script_value describe_call(struct sample_values *values, const struct call *call);

#define CALLS_VALUE(key, stack)                                                                    \
	VALUE_OF((stack).count ? VALUE_CALLS : VALUE_LIST, key, .calls = (stack).items,            \
		 .count = (uint32_t)(stack).count)
