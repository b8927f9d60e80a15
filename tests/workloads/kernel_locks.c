/*
 * Contends for the kernel's locks.
 *
 * kernel_locks held ROUNDS MS: in each round `holder` keeps a pipe's mutex for MS after `waiter`
 * has gone to sleep on it. So `waiter` has exactly ROUNDS such waits, in the kernel's pipe_ioctl().
 * It prints the nanoseconds that they took at least, and at most.
 *
 * kernel_locks crowd THREADS ROUNDS: threads map, touch and unmap memory, and meet on mmap_lock.
 */
#define _GNU_SOURCE
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <time.h>
#include <unistd.h>

static int rounds, ends[2], sockets[2];
static _Atomic int holder_tid, waiter_tid;
static long long at_most;

static long long now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * 1000000000LL + time.tv_nsec;
}

static void await_state(_Atomic int *tid, char state)
{
	char path[64], line[256] = "";

	for (;; usleep(200)) {
		snprintf(path, sizeof(path), "/proc/self/task/%d/stat", *tid);

		FILE *file = fopen(path, "r");

		if (!file)
			continue;

		int matches = fgets(line, sizeof(line), file) && strrchr(line, ')')[2] == state;

		fclose(file);
		if (matches)
			return;
	}
}

/* A splice from a pipe keeps the pipe's mutex while it waits for room in the socket. */
static void *hold(void *unused)
{
	prctl(PR_SET_NAME, "holder");
	holder_tid = gettid();
	if (splice(ends[0], NULL, sockets[0], NULL, 1, 0) != 1)
		abort();
	return NULL;
}

static void *wait_for_pipe(void *unused)
{
	int count;

	prctl(PR_SET_NAME, "waiter");
	waiter_tid = gettid();

	long long start = now();

	ioctl(ends[0], FIONREAD, &count);
	at_most += now() - start;
	return NULL;
}

static void hold_once(int milliseconds)
{
	static char bytes[1 << 16];
	pthread_t holder, waiter;

	holder_tid = waiter_tid = 0;
	while (send(sockets[0], bytes, sizeof(bytes), MSG_DONTWAIT) > 0)
		;
	if (write(ends[1], bytes, 1) != 1)
		abort();
	pthread_create(&holder, NULL, hold, NULL);
	await_state(&holder_tid, 'S');
	pthread_create(&waiter, NULL, wait_for_pipe, NULL);
	await_state(&waiter_tid, 'D');
	usleep(milliseconds * 1000);
	while (recv(sockets[1], bytes, sizeof(bytes), MSG_DONTWAIT) > 0)
		;
	pthread_join(holder, NULL);
	pthread_join(waiter, NULL);
}

static void *map_and_touch(void *unused)
{
	for (int i = 0; i < rounds; i++) {
		char *page = mmap(NULL, 8192, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

		*page = 1;
		mprotect(page, 4096, PROT_READ);
		munmap(page, 8192);
	}
	return NULL;
}

int main(int argc, char **argv)
{
	pthread_t threads[64];

	if (argc != 4)
		return 2;

	int first = atoi(argv[2]), second = atoi(argv[3]);

	if (!strcmp(argv[1], "held")) {
		/* Linux 6.1 adds to a full stream socket without waiting. */
		if (pipe(ends) || socketpair(AF_UNIX, SOCK_SEQPACKET, 0, sockets))
			return 1;
		for (int i = 0; i < first; i++)
			hold_once(second);
		printf("%lld %lld\n", 1000000LL * first * second, at_most);
		return 0;
	}
	rounds = second;
	for (int i = 0; i < first && i < 64; i++)
		pthread_create(&threads[i], NULL, map_and_touch, NULL);
	for (int i = 0; i < first && i < 64; i++)
		pthread_join(threads[i], NULL);
	return 0;
}
