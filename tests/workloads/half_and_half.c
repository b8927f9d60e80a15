/* Ten times over: 10 ms of CPU time in compute(), then 20 ms waiting for a thread in await(). */
#include <pthread.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <time.h>
#include <unistd.h>

enum {
	ROUNDS = 10,
	COMPUTE_NS = 10000000,
	ANSWER_US = 20000
};

static int requests[2], answers[2];

static long cpu_time(void)
{
	struct timespec now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return now.tv_sec * 1000000000 + now.tv_nsec;
}

static __attribute__((noinline)) void compute(void)
{
	for (long end = cpu_time() + COMPUTE_NS; cpu_time() < end;)
		for (volatile int i = 0; i < 20000; i++)
			;
}

static __attribute__((noinline)) int await(void)
{
	char byte = 0;

	return write(requests[1], &byte, 1) != 1 || read(answers[0], &byte, 1) != 1;
}

static void *answer(void *unused)
{
	char byte;

	prctl(PR_SET_NAME, "answerer");
	while (read(requests[0], &byte, 1) == 1 && !usleep(ANSWER_US) &&
	       write(answers[1], &byte, 1) == 1)
		;
	return unused;
}

int main(void)
{
	pthread_t thread;
	int failed = pipe(requests) || pipe(answers) || pthread_create(&thread, NULL, answer, NULL);

	for (int i = 0; i < ROUNDS && !failed; i++) {
		compute();
		failed = await();
	}
	return failed || printf("%ld\n", cpu_time()) < 0;
}
