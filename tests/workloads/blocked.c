/*
 * Threads that wait at known stacks.
 *   blocked stuck     two deadlock, and others read standard input; it says what those got
 *   blocked naps      long sleeps, between which come very short ones at another stack
 */
#define _GNU_SOURCE
#include <alloca.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/prctl.h>
#include <time.h>
#include <unistd.h>

#define OWN_FRAME __attribute__((noinline))
/* After a call, so that it is no jump. */
#define STAY() __asm__ volatile("" ::: "memory")

static pthread_mutex_t locks[2] = { PTHREAD_MUTEX_INITIALIZER, PTHREAD_MUTEX_INITIALIZER };
static pthread_barrier_t both_hold_one;
static volatile size_t room = 4096;

OWN_FRAME void take_both(int first)
{
	pthread_mutex_lock(&locks[first]);
	pthread_barrier_wait(&both_hold_one);
	pthread_mutex_lock(&locks[!first]);
	STAY();
}

OWN_FRAME void *left(void *unused)
{
	take_both(0);
	STAY();
	return unused;
}

OWN_FRAME void *right(void *unused)
{
	take_both(1);
	STAY();
	return unused;
}

/* Its frame has no one size, and holds the addresses that earlier calls left there. */
OWN_FRAME void grown(int does_wait)
{
	char *bytes = alloca(does_wait ? room : 1);

	__asm__ volatile("" : : "r"(bytes) : "memory");
	if (does_wait)
		pause();
	STAY();
}

OWN_FRAME void decoy(int depth)
{
	if (depth)
		decoy(depth - 1);
	grown(0);
	STAY();
}

OWN_FRAME void *grower(void *unused)
{
	decoy(300);
	grown(1);
	STAY();
	return unused;
}

/* Any stop of the thread, even with no signal handler, would end epoll_wait with EINTR. */
OWN_FRAME void await_input(void)
{
	char secret[64];
	struct epoll_event events[7] = { { EPOLLIN } };
	int set = epoll_create1(0);

	snprintf(secret, sizeof(secret), "secret-of-%d-on-the-stack", getpid());
	epoll_ctl(set, EPOLL_CTL_ADD, 0, events);
	puts("ready");
	fflush(stdout);
	printf("got %d\n", epoll_wait(set, events, 7, -1));
	__asm__ volatile("" : : "r"(secret) : "memory");
}

OWN_FRAME void long_nap(void)
{
	nanosleep(&(struct timespec){ .tv_nsec = 100000000 }, NULL);
	STAY();
}

OWN_FRAME void short_nap(void)
{
	nanosleep(&(struct timespec){ .tv_nsec = 20000 }, NULL);
	STAY();
}

int main(int count, char **words)
{
	void *(*const starts[])(void *) = { left, right, grower };
	pthread_t thread;

	if (count > 1 && !strcmp(words[1], "naps")) {
		for (int i = 0; i < 4; i++) {
			long_nap();
			for (int j = 0; j < 10; j++)
				short_nap();
		}
		return 0;
	}
	prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY); /* for where Yama restricts it */
	pthread_barrier_init(&both_hold_one, NULL, 2);
	for (size_t i = 0; i < sizeof(starts) / sizeof(*starts); i++)
		pthread_create(&thread, NULL, starts[i], NULL);
	await_input();
	return 0;
}
