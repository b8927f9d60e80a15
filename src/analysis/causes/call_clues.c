#include "analysis/causes/call_clues.h"

#include "arch/abi_values.h"

enum {
	GLIBC_CONTENDED = 2, /* the word of a mutex that has waiters */
};

struct call_rule call_rule_of(const char *name)
{
	static const struct {
		const char *patterns;
		enum call_shape shape;
		uint8_t limit_at;
	} shapes[] = {
		{ "futex futex_time64", SHAPE_FUTEX, 3 },
		{ "poll", SHAPE_LIMIT_IN_MILLISECONDS, 2 },
		{ "epoll_wait epoll_pwait", SHAPE_LIMIT_IN_MILLISECONDS, 3 },
		{ "ppoll* rt_sigtimedwait*", SHAPE_LIMIT_BY_POINTER, 2 },
		{ "epoll_pwait2 semtimedop*", SHAPE_LIMIT_BY_POINTER, 3 },
		{ "select _newselect pselect6*", SHAPE_LIMIT_BY_POINTER, 4 },
		{ "wait4 waitpid", SHAPE_WAIT },
		{ "waitid", SHAPE_WAITID },
		{ "read readv preadv2 write writev pwritev2 vmsplice", SHAPE_TRANSFER },
	};
	struct call_rule rule = {
		clue_of_syscall(name),
		.receives = name_matches_any("read readv recv* accept accept4", name),
		.is_known = true,
	};

	for (size_t i = 0; i < ARRAY_SIZE(shapes); i++) {
		if (name_matches_any(shapes[i].patterns, name)) {
			rule.shape = shapes[i].shape;
			rule.limit_at = shapes[i].limit_at;
		}
	}
	return rule;
}

uint32_t futex_operation(const uint64_t *arguments)
{
	return arguments[1] & LINUX_FUTEX_OPERATION;
}

bool futex_inherits_priority(const uint64_t *arguments)
{
	return futex_operation(arguments) == LINUX_FUTEX_LOCK_PI ||
	       futex_operation(arguments) == LINUX_FUTEX_LOCK_PI2;
}

bool futex_waits(const uint64_t *arguments)
{
	uint32_t operation = futex_operation(arguments);

	return operation == LINUX_FUTEX_WAIT || operation == LINUX_FUTEX_WAIT_BITSET ||
	       operation == LINUX_FUTEX_WAIT_REQUEUE_PI || futex_inherits_priority(arguments);
}

bool futex_is_private(const uint64_t *arguments)
{
	return arguments[1] & LINUX_FUTEX_PRIVATE;
}

/* The kernel's wake-up at a thread's exit is a shared one. */
int32_t futex_joined_tid(const uint64_t *arguments)
{
	if (futex_is_private(arguments) || futex_inherits_priority(arguments))
		return 0;
	return MAX((int32_t)arguments[2], 0);
}

/*
 * Without debug symbols, the functions that sem_wait() and pthread_mutex_timedlock() jump to have
 * no names, nor has the one in which pthread_cond_wait() takes its mutex back.
 */
enum futex_kind futex_kind_of(const uint64_t *arguments, enum futex_kind named, bool is_in_glibc)
{
	uint32_t value = (uint32_t)arguments[2];
	bool is_plain = futex_operation(arguments) == LINUX_FUTEX_WAIT;

	if (futex_inherits_priority(arguments))
		return FUTEX_KIND_MUTEX;
	if (is_in_glibc && value == GLIBC_CONTENDED &&
	    (!named || (named == FUTEX_KIND_CONDITION && is_plain)))
		return FUTEX_KIND_MUTEX;
	if (is_in_glibc && !named && !value && !is_plain)
		return FUTEX_KIND_SEMAPHORE;
	return named ?: FUTEX_KIND_OTHER;
}

bool call_has_time_limit(const struct call_rule *rule, const struct syscall_call *call)
{
	uint64_t limit = call->arguments[rule->limit_at];

	if (rule->shape == SHAPE_LIMIT_IN_MILLISECONDS)
		return (int32_t)limit >= 0;
	return rule->limit_at && limit;
}

bool call_was_interrupted(const struct syscall_call *call)
{
	return call->error == LINUX_EINTR ||
	       (call->error >= LINUX_ERESTARTSYS && call->error <= LINUX_ERESTART_RESTARTBLOCK);
}

enum wait_ending call_ending(const struct call_rule *rule, const struct syscall_call *call)
{
	int error = call->error;

	if (call->outcome != SYSCALL_PAIRED)
		return ENDING_UNKNOWN;
	if (call_was_interrupted(call))
		return ENDING_INTERRUPTED;
	if (rule->clue == CLUE_POLL    ? !call->result
	    : rule->clue == CLUE_FUTEX ? error == LINUX_ETIMEDOUT
				       : error == LINUX_EAGAIN && call_has_time_limit(rule, call))
		return ENDING_TIMED_OUT;
	return ENDING_RETURNED;
}

int32_t call_awaited_child(const struct call_rule *rule, const struct syscall_call *call)
{
	if (rule->shape == SHAPE_WAIT)
		return MAX((int32_t)(call->outcome == SYSCALL_PAIRED ? (uint64_t)call->result
								     : call->arguments[0]),
			   0);
	if (rule->shape == SHAPE_WAITID && (uint32_t)call->arguments[0] == LINUX_P_PID)
		return (int32_t)call->arguments[1];
	return 0;
}
