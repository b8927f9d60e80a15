#include "format/paging.h"

#include <sys/mman.h>

/* The kernel maps this much around a fault, which is cheaper than MADV_POPULATE_READ. */
enum {
	FAULT_AROUND = 64 << 10
};

void paging_add(struct paging *paging, struct errand errand)
{
	if (paging->added - paging->taken == MOST_ERRANDS)
		paging_run_one(paging);
	paging->errands[paging->added % MOST_ERRANDS] = errand;
	paging->added++;
}

bool paging_run_one(struct paging *paging)
{
	struct errand errand = { 0 };

	if (paging->taken == paging->added)
		return false;
	pthread_mutex_lock(&paging->lock);
	if (paging->taken != paging->added) {
		errand = paging->errands[paging->taken % MOST_ERRANDS];
		paging->taken++;
	}
	pthread_mutex_unlock(&paging->lock);
	if (errand.maps_in)
		for (size_t at = 0; at < errand.size; at += FAULT_AROUND)
			(void)((const volatile uint8_t *)errand.start)[at];
	else if (errand.size)
		madvise(errand.start, errand.size, MADV_DONTNEED);
	return errand.size;
}
