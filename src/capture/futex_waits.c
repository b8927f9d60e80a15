#include "capture/futex_waits.h"

#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
	ARGUMENT_ADDRESS,
	ARGUMENT_OPERATION,
	ARGUMENT_EXPECTED,
	ARGUMENT_TIME_LIMIT,

	LOCK_PI_ON_ANY_CLOCK = 13, /* FUTEX_LOCK_PI2 */
	HIGHEST_TID = 4 << 20,

	/* From glibc's nptl/pthreadP.h and lowlevellock.h. */
	LOCKED_WITH_WAITERS = 2,
	KIND_TYPE = 3,
	KIND_RECURSIVE = 1,
	KIND_ROBUST = 16,
	KIND_SHARED = 128,
	KIND_ELISION = 256 | 512,
	/* In glibc's `struct pthread`, the list of robust mutexes comes just after the id. */
	FARTHEST_ROBUST_LIST = 32,
};

/* How pthread_mutex_t starts. In 32-bit programs the last two change places. */
struct mutex_start {
	uint32_t word, count, owner, users, kind;
};

bool futex_wait_of(const struct thread_snapshot *snapshot, struct futex_wait *wait)
{
	const uint64_t *arguments = snapshot->call.arguments;
	const struct syscall_signature *call =
		snapshot->call.number == SNAPSHOT_NO_CALL
			? NULL
			: syscall_by_number(arch_syscalls(snapshot->arch, snapshot->is_32_bit),
					    snapshot->call.number);
	int command = (int)arguments[ARGUMENT_OPERATION] & FUTEX_CMD_MASK;

	if (!call || (strcmp(call->name, "futex") != 0 && strcmp(call->name, "futex_time64") != 0))
		return false;
	*wait = (struct futex_wait){
		.address = arguments[ARGUMENT_ADDRESS],
		.expected = (uint32_t)arguments[ARGUMENT_EXPECTED],
		.is_simple = command == FUTEX_WAIT,
		.inherits_priority = command == FUTEX_LOCK_PI || command == LOCK_PI_ON_ANY_CLOCK,
		.is_private = arguments[ARGUMENT_OPERATION] & FUTEX_PRIVATE_FLAG,
		.has_time_limit = arguments[ARGUMENT_TIME_LIMIT],
		.is_32_bit = snapshot->is_32_bit,
	};
	return wait->inherits_priority || command == FUTEX_WAIT || command == FUTEX_WAIT_BITSET;
}

static bool is_plain_mutex(const struct mutex_start *mutex, const struct futex_wait *wait)
{
	return (wait->is_simple || wait->has_time_limit) && wait->expected == LOCKED_WITH_WAITERS &&
	       mutex->word <= LOCKED_WITH_WAITERS &&
	       !(mutex->kind & ~(uint32_t)(KIND_TYPE | KIND_SHARED | KIND_ELISION)) &&
	       !(mutex->kind & KIND_SHARED) == wait->is_private &&
	       (!mutex->count || (mutex->kind & KIND_TYPE) == KIND_RECURSIVE) &&
	       mutex->owner <= HIGHEST_TID && mutex->users && mutex->users <= HIGHEST_TID;
}

static bool is_robust_mutex(const struct mutex_start *mutex, const struct futex_wait *wait)
{
	return wait->expected & FUTEX_WAITERS && mutex->kind & KIND_ROBUST && mutex->owner &&
	       mutex->owner == (mutex->word & FUTEX_TID_MASK) && mutex->owner <= HIGHEST_TID;
}

enum awaited_kind futex_read_holder(pid_t tid, const struct futex_wait *wait, uint32_t *holder)
{
	scoped(outbuf_free) struct outbuf memory = { 0 };
	struct mutex_start mutex = { 0 };

	if (!wait->inherits_priority && wait->expected != LOCKED_WITH_WAITERS &&
	    !(wait->expected & FUTEX_WAITERS))
		return AWAITED_NOTHING;
	if (thread_read_memory(tid, wait->address, sizeof(mutex), &memory) < sizeof(mutex))
		return AWAITED_NOTHING;
	memcpy(&mutex, memory.data, sizeof(mutex));
	if (wait->is_32_bit)
		mutex = (struct mutex_start){ mutex.word, mutex.count, mutex.owner,
					      .users = mutex.kind, .kind = mutex.users };
	if (wait->inherits_priority || is_robust_mutex(&mutex, wait)) {
		*holder = mutex.word & FUTEX_TID_MASK;
		return AWAITED_OWNED_MUTEX;
	}
	if (!is_plain_mutex(&mutex, wait))
		return AWAITED_NOTHING;
	*holder = mutex.word ? mutex.owner : 0;
	return AWAITED_PLAIN_MUTEX;
}

bool futex_may_join(const struct futex_wait *wait)
{
	return !wait->inherits_priority && !wait->is_private && wait->expected &&
	       wait->expected <= HIGHEST_TID;
}

bool futex_joins(const struct futex_wait *wait, pid_t other_tid)
{
	uintptr_t list = 0;
	size_t size;

	return !syscall(SYS_get_robust_list, other_tid, &list, &size) &&
	       list - wait->address <= FARTHEST_ROBUST_LIST;
}
