/* One event of a recording: its attr, its name, and the plan for decoding its records. */
#pragma once

#include "base/vec.h"
#include "format/abi.h"
#include "tracepoint/format.h"

/* Byte offsets of the fixed fields in a record; 0 where the event lacks one. */
struct field_offsets {
	uint16_t ip, tid, time, addr, id, stream_id, cpu, period;
};

struct event_layout {
	struct field_offsets sample;  /* from the record's start */
	struct field_offsets trailer; /* of other records, back from the record's end */
	uint16_t fixed_size, trailer_size;
	bool has_details; /* fields that only sample_details() decodes */
	bool is_off_cpu;  /* perf's offcpu-time */
	bool has_branch_counters;
	bool swap;
};

/* dwell's own kind of EVENT_UPDATE, which perf passes over. Its low byte is its version. */
enum {
	UPDATE_CGROUP = 0x1601
};

struct event {
	struct perf_event_attr attr; /* in this machine's byte order; zero past the recorded size */
	struct event_layout layout;
	struct bytes recorded_attr; /* as in the file, whatever its size */
	uint32_t index;
	const char *name; /* never NULL; unescaped */
	VEC(uint64_t) ids;
	const struct tp_format *format; /* NULL unless it is a tracepoint with a known format */
	const struct event *leader;	/* itself if it leads a group or has none */
	const char *group_name;		/* of a leader; or NULL */
	uint32_t group_size;		/* of a leader, itself included; 0 with no group */
	const char *unit;		/* or NULL */
	double scale;
	const char *cgroup;   /* that a counter was confined to; or NULL */
	struct bytes cpu_map; /* of an EVENT_UPDATE record, undecoded; or empty */
};

static inline bool event_has(const struct event *event, uint64_t sample_bits)
{
	return (event->attr.sample_type & sample_bits) == sample_bits;
}

static inline bool events_share_a_cgroup(const struct event *a, const struct event *b)
{
	return !strcmp(a->cgroup ?: "", b->cgroup ?: "");
}

/* `config` is a PERF_COUNT_SW_*. */
static inline bool event_is_software(const struct event *event, uint64_t config)
{
	return event->attr.type == PERF_TYPE_SOFTWARE && event->attr.config == config;
}

/* Whether its samples carry a call chain, or what it takes to unwind one. */
static inline bool event_has_stacks(const struct event *event)
{
	return event_has(event, PERF_SAMPLE_CALLCHAIN) || event->layout.is_off_cpu ||
	       event_has(event, PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER);
}

/* As in perf, these are the events whose data address is looked up as a symbol. */
static inline bool event_is_page_fault(const struct event *event)
{
	return event_is_software(event, PERF_COUNT_SW_PAGE_FAULTS) ||
	       event_is_software(event, PERF_COUNT_SW_PAGE_FAULTS_MIN) ||
	       event_is_software(event, PERF_COUNT_SW_PAGE_FAULTS_MAJ);
}

/* With a fixed period in its samples, the kernel reports every tracepoint whatever was asked. */
static inline bool event_skips_occurrences(const struct event *event)
{
	return event->attr.freq ||
	       (event->attr.sample_period > 1 && !event_has(event, PERF_SAMPLE_PERIOD));
}

/* Whether it is the tracepoint "system:name", whatever the recorder called it. */
bool event_is_tracepoint(const struct event *event, const char *name);
/* A field of its format, or NULL. */
const struct tp_field *event_field(const struct event *event, const char *name);

/* Fills `attr`, `layout` and `recorded_attr` from an attr as a file holds it. */
void event_set_attr(struct event *event, struct bytes recorded, bool swap);
/* The name that perf derives from an attr alone, such as "cycles:u". The caller frees it. */
char *event_default_name(const struct perf_event_attr *attr, const struct tp_format *format);
