/*
 * dwell's own records of what /proc said of a watched process: its arguments and its descriptors.
 * Both start with a `struct state_head`. Only the arguments are marked as state: descriptors hold
 * just as far as every later system call is there to be followed, so they are told again instead.
 */
#pragma once

#include "format/state_records.h"

enum {
	MISC_ARGUMENTS = 0x1300,
	MISC_DESCRIPTORS = 0x1308,
	CONTEXT_VERSION = 1,
	/* In a tracepoint's attr.config2, which the kernel does not use: descriptors are told. */
	DESCRIPTORS_ARE_TOLD = 0xd3e12,
};

enum arguments_outcome {
	ARGUMENTS_WHOLE,
	ARGUMENTS_CUT,
	ARGUMENTS_MISSED, /* the program was gone before they could be read */
};

/* The words follow, each ended by a NUL. They hold from the record's time to the next exec. */
struct arguments_head {
	struct state_head state;
	uint32_t outcome, size;
};

/* The entries follow. Each was so at some moment from `read_from` to the record's time. */
struct descriptors_head {
	struct state_head state;
	uint64_t read_from;
};

enum descriptor_on_exec {
	ON_EXEC_UNKNOWN,
	ON_EXEC_KEPT,
	ON_EXEC_CLOSED,
};

/* Its name follows, unpadded. An empty one ends the list. */
struct descriptor_entry {
	uint32_t fd;
	uint16_t on_exec, name_size;
};

static inline bool record_is_arguments(const struct record *record)
{
	return record->type == PERF_RECORD_READ && record->misc == (MISC_ARGUMENTS | MISC_STATE) &&
	       record->size >= sizeof(struct arguments_head);
}

/* False for any other record. Otherwise `entries` is left at the first. */
static inline bool record_descriptors(const struct record *record, uint64_t *read_from,
				      struct cursor *entries)
{
	if (record->type != PERF_RECORD_READ || record->misc != MISC_DESCRIPTORS)
		return false;
	*entries = record_body(record);
	cursor_take(entries, offsetof(struct state_head, version) - RECORD_HEADER_SIZE);

	uint32_t version = cursor_u32(entries);

	cursor_take(entries, sizeof(struct state_head) - offsetof(struct state_head, scope));
	*read_from = cursor_u64(entries);
	return version == CONTEXT_VERSION && !entries->overrun;
}

static inline bool event_tells_descriptors(const struct perf_event_attr *attr)
{
	return attr->type == PERF_TYPE_TRACEPOINT && attr->config2 == DESCRIPTORS_ARE_TOLD;
}
