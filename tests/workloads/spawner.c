/*
 * spawner THREADS CALLS [fork [flat]]: starts threads, or processes, one after another until it has
 * THREADS or gets a byte on its input. Unless flat, every fourth starts the next one itself. After
 * that byte, each calls getppid CALLS times, and the number of all those calls is printed.
 */
#define _GNU_SOURCE
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
	PAUSE_US = 100,
	STACK_SIZE = 128 << 10
};

static struct {
	atomic_long started, finished;
	atomic_bool is_told;
} * shared;
static long most, calls;
static int forks, is_flat, gate[2];

static void start(void *(*work)(void *))
{
	pthread_attr_t attr;
	pthread_t thread;

	shared->started++;
	pthread_attr_init(&attr);
	pthread_attr_setstacksize(&attr, STACK_SIZE);
	if (!forks) {
		if (pthread_create(&thread, &attr, work, NULL))
			abort();
	} else if (!fork()) {
		work(NULL);
		_exit(0);
	}
}

static void *call(void *unused)
{
	char byte;

	if (read(gate[0], &byte, 1) != 1)
		abort();
	for (long i = 0; i < calls; i++)
		syscall(SYS_getppid);
	shared->finished++;
	return NULL;
}

static void *start_and_call(void *unused)
{
	start(call);
	return call(NULL);
}

static void *spawn(void *unused)
{
	for (long i = 0; shared->started < most && !shared->is_told; i++) {
		start(is_flat || i % 4 ? call : start_and_call);
		usleep(PAUSE_US);
	}
	return NULL;
}

int main(int argc, char **argv)
{
	pthread_t spawner;

	most = atol(argv[1]);
	calls = atol(argv[2]);
	forks = argc > 3;
	is_flat = argc > 4;
	shared = mmap(NULL, sizeof(*shared), PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	if (pipe(gate) || pthread_create(&spawner, NULL, spawn, NULL))
		abort();
	puts("ready");
	fflush(stdout);
	getchar();
	shared->is_told = 1;
	pthread_join(spawner, NULL);
	for (long let_in = 0; shared->finished < shared->started; usleep(PAUSE_US))
		for (; let_in < shared->started; let_in++)
			if (write(gate[1], "", 1) != 1)
				abort();
	printf("%ld\n", shared->finished * calls);
	return 0;
}
