/* The system calls that a recording has used so far, by number. Thread-safe. */
#pragma once

#include "analysis/syscalls/descriptors.h"
#include "analysis/syscalls/syscall_events.h"

/* Calls whose exit does not simply follow their entry. */
enum syscall_role {
	ROLE_PLAIN,
	ROLE_FORK,	/* also returns in a child */
	ROLE_EXEC,	/* may return in another thread, under another number */
	ROLE_EXIT,	/* never returns */
	ROLE_SIGRETURN, /* returns with no number, and with what the interrupted code held */
};

struct known_syscall {
	struct syscall_type type;
	enum syscall_role role;
	const struct descriptor_rule *rule;
	enum path_effect path_effect;
};

enum {
	COMMON_SYSCALL_NUMBERS = 1024
};

/* All zeros but for the first two is an empty one. Its arrays are indexed by is_32_bit. */
struct syscall_types {
	enum arch arch;
	struct strpool *strings;
	_Atomic(const struct known_syscall *) common[2][COMMON_SYSCALL_NUMBERS];
	pthread_mutex_t lock; /* guards the rest */
	struct intmap all[2];
	struct intmap by_name;
	struct arena arena;
};

/* `event` names a call that is newer than the tables, if it can. */
const struct known_syscall *syscall_types_add(struct syscall_types *types, bool is_32_bit,
					      int32_t number, const struct syscall_event *event);
void syscall_types_free(struct syscall_types *types);

static inline const struct known_syscall *syscall_types_get(struct syscall_types *types,
							    bool is_32_bit, int32_t number,
							    const struct syscall_event *event)
{
	const struct known_syscall *known = likely((uint32_t)number < COMMON_SYSCALL_NUMBERS)
						    ? types->common[is_32_bit][number]
						    : NULL;

	return likely(known) ? known : syscall_types_add(types, is_32_bit, number, event);
}
