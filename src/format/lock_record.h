/*
 * dwell's own record of whom a blocked thread waits for: the holder of a pthread mutex, or the
 * thread that it joins. It was true at the record's time. Another follows if the holder changes or
 * begins such a wait itself, and one with STATE_ENDED once the thread has run. Of the program's
 * memory it holds only that thread's id.
 */
#pragma once

#include "format/state_records.h"

enum {
	MISC_LOCK = 0x1210,
	LOCK_VERSION = 1,
};

enum awaited_kind {
	AWAITED_NOTHING,
	/* Other locks can look like this kind, so believe it only if the stack agrees. */
	AWAITED_PLAIN_MUTEX,
	AWAITED_OWNED_MUTEX, /* robust or priority-inheriting: the futex itself names the holder */
	AWAITED_THREAD,
};

enum awaited_flags {
	AWAITED_WITH_TIME_LIMIT = 1 << 0,
	AWAITED_HOLDER_IS_GONE = 1 << 1,
	/* The mutex is private to the process, and a fork copied it while it was held. */
	AWAITED_HOLDER_IS_OUTSIDE = 1 << 2,
};

struct awaited {
	uint64_t address; /* of the futex */
	uint32_t holder;  /* a tid as records give them; 0 if it is not known */
	uint16_t kind, flags;
};

struct lock_head {
	struct state_head state;
	struct awaited awaited;
};

/* False for any other record. One that ends a wait gives AWAITED_NOTHING. */
static inline bool record_lock(const struct record *record, struct awaited *awaited)
{
	struct state_head head;
	struct cursor body;

	if (!record_state(record, MISC_LOCK, &head, &body) || head.version != LOCK_VERSION)
		return false;
	awaited->address = cursor_u64(&body);
	awaited->holder = cursor_u32(&body);
	awaited->kind = cursor_u16(&body);
	awaited->flags = cursor_u16(&body);
	return !body.overrun && awaited->kind <= AWAITED_THREAD;
}
