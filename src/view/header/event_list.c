#include "view/header/event_list.h"

#include "view/header/attr_text.h"
#include "view/header/header_text.h"

static void out_trace_fields(struct outbuf *out, const struct event *event)
{
	const struct tp_format *format = event->format;

	if (!format || format->field_count == format->common_count) {
		out_text(out, event->attr.type == PERF_TYPE_TRACEPOINT ? "(no trace field)"
								       : "(not a tracepoint)");
		return;
	}
	for (uint32_t i = format->common_count; i < format->field_count; i++) {
		out_text(out, i == format->common_count ? "trace_fields: " : ",");
		out_name(out, format->fields[i].name);
	}
}

static void out_event(struct outbuf *out, const struct event *event,
		      const struct event_list_options *options)
{
	bool has_details = options->attributes || options->frequency;

	out_name(out, event->name);
	if (has_details)
		out_text(out, ": ");
	if (options->attributes)
		attr_describe(&event->attr, ": ", out);
	else if (options->frequency)
		out_printf(out, "sample_%s=%" PRIu64, event->attr.freq ? "freq" : "period",
			   (uint64_t)event->attr.sample_period);
	if (options->trace_fields) {
		out_text(out, has_details ? ", " : ": ");
		out_trace_fields(out, event);
	}
}

void event_list_print(const struct header *header, const struct event_list_options *options,
		      struct outbuf *out)
{
	bool has_tracepoints = false;

	vec_each(entry, &header->events) {
		const struct event *event = *entry;

		has_tracepoints |= event->attr.type == PERF_TYPE_TRACEPOINT;
		if (options->groups && event->leader != event)
			continue;
		if (options->groups && event->group_size > 1)
			out_group(out, header, event);
		else
			out_event(out, event, options);
		out_char(out, '\n');
	}
	if (has_tracepoints && !options->trace_fields && !options->omits_tip)
		out_text(out, "# Tip: use 'dwell evlist --trace-fields' to show fields for "
			      "tracepoint events\n");
}
