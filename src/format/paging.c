#include "format/paging.h"

#include <sys/mman.h>

/* The kernel maps this much around a fault, which is cheaper than MADV_POPULATE_READ. */
enum {
	FAULT_AROUND = 64 << 10
};

void paging_add(struct paging *paging, struct paging_job job)
{
	if (paging->added - paging->taken == MOST_PAGING_JOBS)
		paging_run_one(paging);
	paging->jobs[paging->added % MOST_PAGING_JOBS] = job;
	paging->added++;
}

bool paging_run_one(struct paging *paging)
{
	struct paging_job job = { 0 };

	if (paging->taken == paging->added)
		return false;
	pthread_mutex_lock(&paging->lock);
	if (paging->taken != paging->added) {
		job = paging->jobs[paging->taken % MOST_PAGING_JOBS];
		paging->taken++;
	}
	pthread_mutex_unlock(&paging->lock);
	if (job.maps_in)
		for (size_t at = 0; at < job.size; at += FAULT_AROUND)
			(void)((const volatile uint8_t *)job.start)[at];
	else if (job.size)
		madvise(job.start, job.size, MADV_DONTNEED);
	return job.size;
}
