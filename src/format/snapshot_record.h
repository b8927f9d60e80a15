/*
 * dwell's own record of a thread that was seen blocked at the record's time: its state, its system
 * call and its stack. It speaks of that one wait, and holds no stack memory. After the head come
 * the user's frames, 8 bytes each and leaf first; then for each argument its path, which may be
 * empty, and a NUL; and then the kernel's frames as text.
 */
#pragma once

#include "arch/syscalls.h"
#include "format/state_records.h"

enum {
	MISC_SNAPSHOT = 0x1200,
	SNAPSHOT_VERSION = 1,
	SNAPSHOT_NO_CALL = -1,
};

struct blocked_call {
	int64_t number; /* or SNAPSHOT_NO_CALL */
	uint64_t arguments[SYSCALL_ARGUMENTS];
};

struct snapshot_facts {
	uint64_t watched_since; /* when the recorder attached */
	struct blocked_call call;
	uint16_t state;	   /* the letter that ps shows */
	uint16_t user_end; /* an enum stack_end */
	uint32_t user_depth;
};

struct snapshot_head {
	struct state_head state;
	struct snapshot_facts facts;
};

struct snapshot_record {
	struct snapshot_facts facts;
	struct words user_frames; /* as unwind_stack() gives them */
	const char *paths[SYSCALL_ARGUMENTS];
	struct bytes kernel_frames; /* a line each, leaf first: "FUNCTION" or "FUNCTION [MODULE]" */
};

/* False for any other record. */
static inline bool record_snapshot(const struct record *record, struct snapshot_record *snapshot)
{
	struct snapshot_facts *facts = &snapshot->facts;
	struct state_head head;
	struct cursor body;

	if (!record_state(record, MISC_SNAPSHOT, &head, &body) || head.version != SNAPSHOT_VERSION)
		return false;
	facts->watched_since = cursor_u64(&body);
	facts->call.number = (int64_t)cursor_u64(&body);
	for (size_t i = 0; i < SYSCALL_ARGUMENTS; i++)
		facts->call.arguments[i] = cursor_u64(&body);
	facts->state = cursor_u16(&body);
	facts->user_end = cursor_u16(&body);
	facts->user_depth = cursor_u32(&body);
	snapshot->user_frames = cursor_words(&body, facts->user_depth, 1);
	for (size_t i = 0; i < SYSCALL_ARGUMENTS; i++)
		snapshot->paths[i] = cursor_string(&body);
	snapshot->kernel_frames = record_name(&body);
	return !body.overrun;
}
