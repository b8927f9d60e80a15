/* The names that perf gives events whose recording does not name them. */
#include <linux/hw_breakpoint.h>

#include "base/outbuf.h"
#include "format/counter_records.h"
#include "format/generic_events.h"

/* By config, from 1. */
static const char *const tool_names[] = { "duration_time", "user_time", "system_time" };

static void out_modifiers(struct outbuf *out, const struct perf_event_attr *attr)
{
	bool excludes_a_level = attr->exclude_kernel || attr->exclude_user || attr->exclude_hv;
	bool implies_host = excludes_a_level || attr->precise_ip;
	size_t start = out->size;

	out_char(out, ':');
	if (excludes_a_level)
		out_printf(out, "%s%s%s", attr->exclude_kernel ? "" : "k",
			   attr->exclude_user ? "" : "u", attr->exclude_hv ? "" : "h");
	out_repeat(out, 'p', attr->precise_ip);
	if (attr->exclude_host || attr->exclude_guest == implies_host)
		out_printf(out, "%s%s", attr->exclude_host ? "" : "H",
			   attr->exclude_guest ? "" : "G");
	if (out->size == start + 1)
		out->size = start;
}

char *event_default_name(const struct perf_event_attr *attr, const struct tp_format *format)
{
	uint64_t config = attr->config;
	autofree char *generic = generic_event_name(attr->type, config);
	struct outbuf out = { 0 };

	switch (attr->type) {
	case PERF_TYPE_HARDWARE:
		out_text(&out, generic ?: "unknown-hardware");
		break;
	case PERF_TYPE_SOFTWARE:
		out_text(&out, generic ?: "unknown-software");
		break;
	case PERF_TYPE_HW_CACHE:
		out_text(&out, generic ?: "unknown-ext-hardware-cache");
		break;
	case PERF_TYPE_RAW:
		out_printf(&out, "raw 0x%" PRIx64, config);
		break;
	case PERF_TYPE_BREAKPOINT:
		out_printf(&out, "mem:0x%" PRIx64 ":%s%s%s", (uint64_t)attr->bp_addr,
			   attr->bp_type & HW_BREAKPOINT_R ? "r" : "",
			   attr->bp_type & HW_BREAKPOINT_W ? "w" : "",
			   attr->bp_type & HW_BREAKPOINT_X ? "x" : "");
		break;
	case PERF_TYPE_TRACEPOINT:
		return format ? xasprintf("%s:%s", format->system, format->name)
			      : xasprintf("unknown tracepoint %" PRIu64, config);
	default:
		if (attr->type == TOOL_EVENT_TYPE && config - 1 < ARRAY_SIZE(tool_names))
			return xstrdup(tool_names[config - 1]);
		return xasprintf("unknown attr type: %" PRIu32, attr->type);
	}
	out_modifiers(&out, attr);
	outbuf_string(&out);
	return out.data;
}
