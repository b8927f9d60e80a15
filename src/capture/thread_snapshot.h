/*
 * What a blocked thread is doing, read from /proc. The thread gets no signal and is not stopped.
 * It may wake at any moment, so a snapshot counts only if it was off its CPU from first to last.
 */
#pragma once

#include <time.h>

#include "base/outbuf.h"
#include "capture/target.h"
#include "format/snapshot_record.h"

/* All zeros to begin with. It can be taken again and again. */
struct thread_snapshot {
	bool wants_user_stack, wants_kernel_stack, wants_paths;
	enum arch arch;
	clockid_t clock;

	uint64_t time; /* as records give it */
	char state;
	struct blocked_call call;
	uint64_t sp, pc; /* the only registers that are known; 0 if they are not */
	bool is_32_bit;
	bool was_refused;	     /* its call, registers and memory */
	struct outbuf stack;	     /* from `sp` up */
	struct outbuf paths;	     /* as in the record */
	struct outbuf kernel_frames; /* likewise; just the leaf for most users */
};

/* False if the thread is running, ran meanwhile, or has ended. */
bool thread_snapshot_take(struct thread_snapshot *snapshot, pid_t tid);
void thread_snapshot_free(struct thread_snapshot *snapshot);

/*
 * Copies to the room at the end of `out`, up to the first page that cannot be read, such as the
 * next stack's guard. Returns how much that was.
 */
size_t thread_read_memory(pid_t tid, uint64_t address, size_t most, struct outbuf *out);
