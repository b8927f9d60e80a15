/* An event's name and payload as JSON, planned once. */
#pragma once

#include "base/json.h"
#include "format/event.h"

struct json_field {
	const struct tp_field *source;
	struct outbuf key; /* with the comma before it and the colon after */
};

struct json_fields {
	struct outbuf event_name;      /* quoted */
	VEC(struct json_field) fields; /* none unless it is a tracepoint with a payload */
};

void json_fields_init(struct json_fields *plan, const struct event *event);
void json_fields_free(struct json_fields *plan);

static inline void out_json_event(struct outbuf *out, const struct json_fields *plan)
{
	out_bytes(out, plan->event_name.data, plan->event_name.size);
}

/* An object of integers, strings and arrays; pointers are hexadecimal strings. */
void out_json_fields(struct outbuf *out, const struct json_fields *plan, struct bytes payload);
