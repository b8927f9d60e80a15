/* The names that perf gives events whose recording does not name them. */
#include <linux/hw_breakpoint.h>

#include "base/outbuf.h"
#include "format/event.h"

static const char *const hardware_names[] = {
	"cycles",
	"instructions",
	"cache-references",
	"cache-misses",
	"branches",
	"branch-misses",
	"bus-cycles",
	"stalled-cycles-frontend",
	"stalled-cycles-backend",
	"ref-cycles",
};

static const char *const software_names[] = {
	"cpu-clock",	    "task-clock",   "page-faults",  "context-switches",
	"cpu-migrations",   "minor-faults", "major-faults", "alignment-faults",
	"emulation-faults", "dummy",	    "bpf-output",   "cgroup-switches",
};

static void out_cache_name(struct outbuf *out, uint64_t config)
{
	static const char *const caches[] = { "L1-dcache", "L1-icache", "LLC", "dTLB",
					      "iTLB",	   "branch",	"node" };
	static const char *const accesses[] = { "loads", "stores", "prefetches" };
	static const char *const misses[] = { "load-misses", "store-misses", "prefetch-misses" };
	uint8_t cache = config, operation = config >> 8, result = config >> 16;

	if (cache >= ARRAY_SIZE(caches) || operation >= ARRAY_SIZE(accesses) || result > 1)
		out_text(out, "unknown-ext-hardware-cache");
	else
		out_printf(out, "%s-%s", caches[cache], (result ? misses : accesses)[operation]);
}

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
	uint32_t generic = (uint32_t)config; /* The upper half picks a PMU on hybrid machines. */
	struct outbuf out = { 0 };

	switch (attr->type) {
	case PERF_TYPE_HARDWARE:
		out_text(&out, generic < ARRAY_SIZE(hardware_names) ? hardware_names[generic]
								    : "unknown-hardware");
		break;
	case PERF_TYPE_SOFTWARE:
		out_text(&out, config < ARRAY_SIZE(software_names) ? software_names[config]
								   : "unknown-software");
		break;
	case PERF_TYPE_HW_CACHE:
		out_cache_name(&out, config);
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
		return xasprintf("unknown attr type: %" PRIu32, attr->type);
	}
	out_modifiers(&out, attr);
	outbuf_string(&out);
	return out.data;
}
