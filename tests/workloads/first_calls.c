/*
 * A page fault in a PLT entry under main > plt, and one in the vDSO under main > vdso. A timer
 * cannot be made to fire in code so short, and on some processors it never does.
 */
#include <stdlib.h>
#include <sys/mman.h>
#include <time.h>

#define LARGEST_PAGE 65536
#define FRAME __attribute__((noipa, aligned(LARGEST_PAGE)))

extern char __executable_start[], etext[];
static volatile long sink;

/* Once every other page of code is dropped, the next call faults in the PLT. */
FRAME void plt(void)
{
	char *own = (char *)plt, *next = own + LARGEST_PAGE;

	madvise(__executable_start, (size_t)(own - __executable_start), MADV_DONTNEED);
	sink = labs(sink);
	/* Some linkers put the PLT last. */
	madvise(next, (size_t)(etext - next), MADV_DONTNEED);
	sink = labs(sink);
}

/* The first reading of a clock faults on the vDSO's data. */
FRAME void vdso(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
}

int main(void)
{
	plt();
	vdso();
	return 0;
}
