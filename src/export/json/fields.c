#include "export/json/fields.h"

void json_fields_init(struct json_fields *plan, const struct event *event)
{
	const struct tp_format *format = event_has(event, PERF_SAMPLE_RAW) ? event->format : NULL;

	*plan = (struct json_fields){ 0 };
	out_json_text(&plan->event_name, event->name);
	for (uint32_t i = 0; format && i < format->field_count; i++) {
		struct json_field field = { &format->fields[i] };

		/* An object has each key once. */
		if (tp_format_field(format, field.source->name) != field.source)
			continue;
		out_text(&field.key, plan->fields.count ? "," : "");
		out_json_text(&field.key, field.source->name);
		out_char(&field.key, ':');
		vec_push(&plan->fields, field);
	}
}

void json_fields_free(struct json_fields *plan)
{
	vec_each(field, &plan->fields)
		outbuf_free(&field->key);
	vec_free(&plan->fields);
	outbuf_free(&plan->event_name);
}

ALWAYS_INLINE void out_number(struct outbuf *out, const struct tp_field *field, uint64_t value)
{
	if (field->is_pointer)
		out_json_hex(out, value);
	else if (field->is_signed)
		out_json_signed(out, (int64_t)value);
	else
		out_json_unsigned(out, value);
}

static void out_array(struct outbuf *out, const struct tp_field *field, struct bytes payload)
{
	struct bytes data = tp_field_bytes(field, payload);

	out_char(out, '[');
	for (size_t at = 0; at + field->element_size <= data.size; at += field->element_size) {
		if (at)
			out_char(out, ',');
		out_number(out, field,
			   tp_load(data.data + at, field->element_size, field->is_signed,
				   field->swap));
	}
	out_char(out, ']');
}

void out_json_fields(struct outbuf *out, const struct json_fields *plan, struct bytes payload)
{
	out_char(out, '{');
	vec_each(field, &plan->fields) {
		const struct tp_field *source = field->source;

		out_bytes(out, field->key.data, field->key.size);
		if (source->kind == TP_INTEGER) {
			out_number(out, source, tp_field_integer(source, payload));
		} else if (source->kind == TP_STRING) {
			struct bytes text = tp_field_string(source, payload);

			out_json_string(out, (const char *)text.data, text.size);
		} else {
			out_array(out, source, payload);
		}
	}
	out_char(out, '}');
}
