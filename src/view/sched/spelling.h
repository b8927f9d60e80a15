/* Times and tasks, as perf's tables of the scheduler spell them. */
#pragma once

#include "base/outbuf.h"
#include "model/thread.h"

enum {
	TASK_WIDTH = 30,
	FIELD_ROOM = 2 * NUMBER_ROOM /* that a put_ function here may write */
};

/* Right-aligned in `width`, which is at most 16. */
static inline char *put_aligned(char *to, uint64_t value, int width)
{
	memset(to, ' ', 16);
	return put_unsigned(to + MAX(width - decimal_length(value), 0), value);
}

/* Milliseconds, cut to three decimals, and a space. `width` is of the whole ones. */
static inline char *put_length(char *to, uint64_t length, int width)
{
	uint64_t micros = length / NS_PER_US;

	to = put_aligned(to, micros / 1000, width);
	*to = '.';
	to = put_triple(to + 1, (uint32_t)(micros % 1000));
	*to = ' ';
	return to + 1;
}

static inline void out_length(struct outbuf *out, uint64_t length, int width)
{
	out_commit(out, put_length(out_reserve(out, FIELD_ROOM), length, width));
}

/* Seconds, cut to six decimals. */
static inline void out_moment(struct outbuf *out, uint64_t time, int width)
{
	char *to = put_aligned(out_reserve(out, FIELD_ROOM), time / NS_PER_SECOND, width - 7);

	*to = '.';
	out_commit(out, put_digits(to + 1, (uint32_t)(time % NS_PER_SECOND / NS_PER_US), 6));
}

static inline void out_task(struct outbuf *out, const char *comm, int32_t tid, int32_t pid)
{
	out_name(out, comm);
	if (!tid)
		return;
	out_char(out, '[');
	out_signed(out, tid);
	if (pid != tid) {
		out_char(out, '/');
		out_signed(out, pid);
	}
	out_char(out, ']');
}
