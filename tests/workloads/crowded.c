/*
 * Threads with known schedules. Each prints its tid, when its part began and ended, and the
 * kernel's account of its time on a CPU and waiting for one in between, in nanoseconds.
 *
 *   workers    eight threads that are woken together ten times, and compute for 1 ms each time
 *   timer      thirty sleeps of 1 ms, then three of 20 ms
 *   kernel     10 ms of CPU time in compute(), and 200 ms in the kernel
 *   vfork      a child that holds its parent for 50 ms
 *   roam       200 ms of CPU time on CPU 1, and back to CPU 0
 *   spin       keeps the CPU busy until it is killed
 */
#define _GNU_SOURCE
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <time.h>
#include <unistd.h>

enum {
	MS = 1000000,
	WORKERS = 8,
	ROUNDS = 10
};

static pthread_barrier_t barrier;

static long read_clock(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return now.tv_sec * 1000 * MS + now.tv_nsec;
}

static __attribute__((noinline)) void compute(long ns)
{
	for (long end = read_clock(CLOCK_THREAD_CPUTIME_ID) + ns;
	     read_clock(CLOCK_THREAD_CPUTIME_ID) < end;)
		for (volatile int i = 0; i < 50000; i++)
			;
}

struct account {
	long time, ran, queued;
};

/* Read again if a switch came in between. */
static struct account read_account(void)
{
	struct account account = { 0 };

	for (long before = -1; before != account.queued;) {
		FILE *file = fopen("/proc/thread-self/schedstat", "r");

		before = account.time ? account.queued : -1;
		account.ran = read_clock(CLOCK_THREAD_CPUTIME_ID);
		account.time = read_clock(CLOCK_MONOTONIC);
		if (!file || fscanf(file, "%*d %ld", &account.queued) != 1)
			_exit(77);
		fclose(file);
	}
	return account;
}

static void measure(const char *name, void (*part)(void))
{
	prctl(PR_SET_NAME, name);
	usleep(30000);

	struct account start = read_account();

	part();

	struct account end = read_account();

	printf("%d %ld %ld %ld %ld\n", gettid(), start.time, end.time, end.ran - start.ran,
	       end.queued - start.queued);
	usleep(30000);
}

static void work(void)
{
	for (int i = 0; i < ROUNDS; i++) {
		pthread_barrier_wait(&barrier);
		compute(MS);
	}
}

static void *worker(void *unused)
{
	measure("worker", work);
	return unused;
}

static void run_workers(void)
{
	pthread_t threads[WORKERS];

	pthread_barrier_init(&barrier, NULL, WORKERS + 1);
	for (int i = 0; i < WORKERS; i++)
		pthread_create(&threads[i], NULL, worker, NULL);
	for (int i = 0; i < ROUNDS; i++) {
		usleep(30000);
		pthread_barrier_wait(&barrier);
	}
	for (int i = 0; i < WORKERS; i++)
		pthread_join(threads[i], NULL);
}

static void nap(void)
{
	for (int i = 0; i < 33; i++)
		usleep(i < 30 ? 1000 : 20000);
}

static void use_kernel(void)
{
	static char buffer[1 << 20];
	int random = open("/dev/urandom", O_RDONLY);
	long end = read_clock(CLOCK_THREAD_CPUTIME_ID) + 210L * MS;

	compute(10L * MS);
	while (read_clock(CLOCK_THREAD_CPUTIME_ID) < end &&
	       read(random, buffer, sizeof(buffer)) > 0)
		;
}

static int hold_parent(void *unused)
{
	return usleep(50000);
}

static void wait_in_vfork(void)
{
	static char stack[1 << 16];

	clone(hold_parent, stack + sizeof(stack), CLONE_VM | CLONE_VFORK, NULL);
}

static void move_to(int cpu)
{
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET(cpu, &set);
	sched_setaffinity(0, sizeof(set), &set);
}

static void roam(void)
{
	move_to(1);
	compute(200L * MS);
	move_to(0);
}

int main(int count, char **words)
{
	const char *mode = count > 1 ? words[1] : "";

	if (!strcmp(mode, "workers"))
		run_workers();
	else if (!strcmp(mode, "timer"))
		measure(mode, nap);
	else if (!strcmp(mode, "kernel"))
		measure(mode, use_kernel);
	else if (!strcmp(mode, "vfork"))
		measure(mode, wait_in_vfork);
	else if (!strcmp(mode, "roam"))
		measure(mode, roam);
	else
		for (;;)
			compute(MS);
	return 0;
}
