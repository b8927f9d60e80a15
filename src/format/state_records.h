/*
 * Records of dwell's own that hold state: what stays true after their time, so that a later file
 * of a series, or of the flight recorder, needs it to read alone. The recorder repeats those that
 * still hold at the start of each such file, with the time 0.
 *
 * One is a READ record of no counts, which perf passes over: a `struct state_head`, a payload
 * padded to 8 bytes, and the usual trailer. Its `misc` is its kind, with MISC_STATE set. It
 * replaces an earlier one of the same kind, owner and key, so give those that add up different
 * keys, and those that repeat the same one.
 */
#pragma once

#include "format/record.h"

enum {
	MISC_STATE = 1 << 7,
};

/* Who owns the state, and so how long it holds. */
enum state_scope {
	STATE_OF_RECORDING, /* for ever, and `pid` and `tid` mean nothing: a function's name */
	STATE_OF_PROGRAM,   /* until the process `pid` execs or ends: its arguments */
	STATE_OF_PROCESS,   /* until the process `pid` ends: its descriptors */
	STATE_OF_THREAD,    /* until the thread `tid` ends */
	STATE_OF_WAIT,	    /* until the thread `tid` next runs: the call that it is blocked in */
};

enum state_flags {
	STATE_INHERITED =
		1 << 0,	      /* A forked process has it too, and it is repeated with that pid. */
	STATE_ENDED = 1 << 1, /* It only ends what it replaces, and is not repeated itself. */
};

struct state_head {
	struct perf_event_header header;
	uint32_t pid, tid;
	uint64_t counts[3]; /* zeros, where perf looks for a value, an id and a loss */
	uint32_t version;   /* of the payload, for its kind */
	uint16_t scope, flags;
	uint64_t key;
};

static inline bool header_is_state(const struct perf_event_header *header)
{
	return header->type == PERF_RECORD_READ && header->misc & MISC_STATE &&
	       header->size >= sizeof(struct state_head);
}

/* False for any other record. Otherwise `body` is left at the payload. */
static inline bool record_state(const struct record *record, uint16_t kind, struct state_head *head,
				struct cursor *body)
{
	if (record->type != PERF_RECORD_READ || record->misc != (kind | MISC_STATE))
		return false;
	*body = record_body(record);
	*head = (struct state_head){ .header = { .type = record->type, .misc = record->misc } };
	head->pid = cursor_u32(body);
	head->tid = cursor_u32(body);
	cursor_take(body, sizeof(head->counts));
	head->version = cursor_u32(body);
	head->scope = cursor_u16(body);
	head->flags = cursor_u16(body);
	head->key = cursor_u64(body);
	return !body->overrun;
}
