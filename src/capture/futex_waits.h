/*
 * Whom a thread that is blocked on a futex waits for, by how glibc lays out its mutexes and
 * threads. A few words of the program's memory are read, and it is not stopped.
 */
#pragma once

#include "capture/thread_snapshot.h"
#include "format/lock_record.h"

struct futex_wait {
	uint64_t address;
	uint32_t expected; /* the value that it went to sleep on */
	bool is_simple; /* FUTEX_WAIT, which glibc uses for a mutex unless there is a time limit */
	bool inherits_priority, is_private, has_time_limit, is_32_bit;
};

/* False unless the snapshot is of a wait on a futex. */
bool futex_wait_of(const struct thread_snapshot *snapshot, struct futex_wait *wait);
/*
 * Gives the holder of the mutex, by its id in the program's own pid namespace; 0 between two
 * holders. AWAITED_NOTHING if what is there is no mutex, or cannot be read.
 */
enum awaited_kind futex_read_holder(pid_t tid, const struct futex_wait *wait, uint32_t *holder);
/* Whether it could be pthread_join's, which expects the other thread's id. */
bool futex_may_join(const struct futex_wait *wait);
/* Whether it is on the word that the kernel clears when that thread ends. */
bool futex_joins(const struct futex_wait *wait, pid_t other_tid);
