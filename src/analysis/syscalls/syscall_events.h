/* Which of a recording's events are the ends of system calls, and where their fields lie. */
#pragma once

#include "arch/syscalls.h"
#include "format/header.h"

/*
 * In an entry's attr.config1, which tracepoints do not use: the recorder gave its samples the time
 * at which their stack had been taken.
 */
enum {
	ENTRY_TIMED_AFTER_STACK = 0xd3e11
};

/* A call can be told by an event of each source, in either order. */
enum syscall_source {
	SOURCE_RAW = 1,	  /* raw_syscalls:* */
	SOURCE_NAMED = 2, /* syscalls:*, which may hold strings */
};

struct syscall_event {
	enum {
		NOT_A_SYSCALL,
		SYSCALL_ENTRY,
		SYSCALL_EXIT
	} side;
	enum syscall_source source;
	const char *name; /* of the call, for SOURCE_NAMED */
	bool has_stacks;
	bool is_timed_before_stack;
	bool has_exit; /* of an entry: the recording has an event for its exit */
	bool has_strings;

	const struct tp_field *number, *result;
	const struct tp_field *first_argument; /* the others follow it */
	uint32_t argument_count, argument_size;
	const struct tp_field *strings[SYSCALL_ARGUMENTS];
};

/* All but `has_exit` and what concerns stacks. */
struct syscall_event syscall_event_from_format(const struct tp_format *format);
struct syscall_event syscall_event_of(const struct header *header, const struct event *event);
/* Whether the recording has both ends of the call of this name. */
bool syscall_is_recorded(const struct header *header, const char *name);

static inline void syscall_event_arguments(const struct syscall_event *event, struct bytes payload,
					   uint64_t arguments[SYSCALL_ARGUMENTS])
{
	const struct tp_field *first = event->first_argument;
	uint32_t size = event->argument_size, count = event->argument_count;

	memset(arguments, 0, SYSCALL_ARGUMENTS * sizeof(*arguments));
	if (!count || (uint64_t)first->offset + (uint64_t)count * size > payload.size)
		return;
	if (likely(count == SYSCALL_ARGUMENTS && size == sizeof(*arguments) && !first->swap)) {
		memcpy(arguments, payload.data + first->offset,
		       SYSCALL_ARGUMENTS * sizeof(*arguments));
		return;
	}
	for (size_t i = 0; i < count; i++)
		arguments[i] =
			tp_load(payload.data + first->offset + i * size, size, false, first->swap);
}
