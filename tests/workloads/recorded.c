/*
 * Work whose true answer is known, for the recorder's tests:
 *
 *   spin MS     that much CPU time in main > outer > SPINNER
 *   threads MS  the same in each of two threads named "worker", once they have printed a line
 *   writes N    N one-byte writes to descriptor 9, from each of two threads in turn
 *   faults N    touches N new pages, and prints the address of the first
 *   naps N      N sleeps of 10 ms in main > nap
 */
#define _GNU_SOURCE
#include <fcntl.h>
#include <linux/perf_event.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#ifndef SPINNER
#define SPINNER spinner
#endif
#define FRAME __attribute__((noinline, noclone))

static long amount;
static pthread_barrier_t named;

FRAME void SPINNER(void)
{
	struct timespec used;

	do {
		for (volatile int i = 0; i < 200000; i++)
			;
		clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
	} while (used.tv_sec * 1000 + used.tv_nsec / 1000000 < amount);
}

FRAME void outer(void)
{
	SPINNER();
}

static void *worker(void *unused)
{
	pthread_setname_np(pthread_self(), "worker");
	pthread_barrier_wait(&named);
	outer();
	return NULL;
}

static void *write_bytes(void *unused)
{
	for (long i = 0; i < amount; i++)
		if (write(9, "", 1) != 1)
			abort();
	return NULL;
}

/*
 * The kernel swaps the inherited counters of two threads when it switches between them, and so
 * splits a period between two counters. It does not once a thread has a counter of its own.
 */
static void *write_bytes_unswapped(void *unused)
{
	struct perf_event_attr dummy = { .type = PERF_TYPE_SOFTWARE,
					 .config = PERF_COUNT_SW_DUMMY,
					 .exclude_kernel = 1 };

	syscall(SYS_perf_event_open, &dummy, 0, -1, -1, 0);
	return write_bytes(NULL);
}

FRAME void touch(void)
{
	long page = getpagesize();
	char *start = mmap(NULL, amount * page, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	madvise(start, amount * page, MADV_NOHUGEPAGE);
	for (long i = 0; i < amount; i++)
		start[i * page] = 1;
	printf("%lx\n", (long)start);
}

static long sleeps_so_far(void)
{
	struct rusage usage;

	getrusage(RUSAGE_THREAD, &usage);
	return usage.ru_nvcsw;
}

/* If its virtual CPU stalls, a thread's timer can run out before it has gone to sleep. */
FRAME void nap(void)
{
	for (long before = sleeps_so_far(); sleeps_so_far() == before;)
		nanosleep(&(struct timespec){ .tv_nsec = 10000000 }, NULL);
}

int main(int argc, char **argv)
{
	pthread_t threads[2];

	amount = atol(argv[2]);
	if (!strcmp(argv[1], "spin")) {
		outer();
	} else if (!strcmp(argv[1], "threads")) {
		pthread_barrier_init(&named, NULL, 3);
		for (int i = 0; i < 2; i++)
			pthread_create(&threads[i], NULL, worker, NULL);
		pthread_barrier_wait(&named);
		puts("ready");
		fflush(stdout);
		for (int i = 0; i < 2; i++)
			pthread_join(threads[i], NULL);
	} else if (!strcmp(argv[1], "writes")) {
		dup2(open("/dev/null", O_WRONLY), 9);
		write_bytes(NULL);
		pthread_create(threads, NULL, write_bytes_unswapped, NULL);
		pthread_join(threads[0], NULL);
	} else if (!strcmp(argv[1], "faults")) {
		touch();
	} else {
		for (long i = 0; i < amount; i++)
			nap();
	}
	return 0;
}
