/*
 * Mapping a file's pages in and out costs a third as much as reading them, and reading is serial.
 * So the reader leaves that to whichever thread has a moment. These are hints: a page that is not
 * mapped when it is touched is faulted in as usual.
 */
#pragma once

#include <pthread.h>
#include <stdatomic.h>

#include "base/common.h"

enum {
	MOST_PAGING_JOBS = 4
};

struct paging_job {
	void *start;
	size_t size;
	bool maps_in;
};

/* All zeros is an empty queue. */
struct paging {
	pthread_mutex_t lock;
	struct paging_job jobs[MOST_PAGING_JOBS];
	atomic_size_t added, taken;
};

/* From one thread at a time. If the queue is full, the caller runs the oldest job first. */
void paging_add(struct paging *paging, struct paging_job job);
/* From any thread. False if there was none to run. */
bool paging_run_one(struct paging *paging);
