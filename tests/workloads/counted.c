/*
 * Known counts, for the tests of `stat`:
 *
 *   faults N      N page faults, besides those of starting
 *   calls N       N getppid calls
 *   threads N     says it is ready; then, for each byte read, N calls in the thread "few" and
 *                 3N in "many", and a byte written
 *   nobody CMD    runs the command as a user with no privileges
 */
#define _GNU_SOURCE
#include <grp.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
	NOBODY = 65534
};

static pthread_barrier_t barrier;

static int fault(size_t pages)
{
	size_t page = (size_t)getpagesize(), size = (pages + 1) * page;
	volatile char *memory =
		mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	madvise((void *)memory, size, MADV_NOHUGEPAGE);
	for (size_t i = 0; i < pages; i++)
		memory[i * page] = 1;
	return 0;
}

static int call(size_t count)
{
	while (count--)
		syscall(SYS_getppid);
	return 0;
}

static void *call_when_told(void *count)
{
	for (;;) {
		pthread_barrier_wait(&barrier);
		call(*(size_t *)count);
		pthread_barrier_wait(&barrier);
	}
	return NULL;
}

static int call_in_threads(size_t count)
{
	static const char *const names[] = { "few", "many" };
	static size_t counts[2];
	char byte = '\n';

	counts[0] = count;
	counts[1] = 3 * count;
	pthread_barrier_init(&barrier, NULL, 3);
	for (size_t i = 0; i < 2; i++) {
		pthread_t thread;

		pthread_create(&thread, NULL, call_when_told, &counts[i]);
		pthread_setname_np(thread, names[i]);
	}
	while (write(STDOUT_FILENO, &byte, 1) == 1 && read(STDIN_FILENO, &byte, 1) == 1) {
		pthread_barrier_wait(&barrier);
		pthread_barrier_wait(&barrier);
	}
	return 0;
}

int main(int argc, char **argv)
{
	if (argc < 3)
		return 2;
	if (!strcmp(argv[1], "nobody"))
		return setgroups(0, NULL) || setgid(NOBODY) || setuid(NOBODY) ||
		       execvp(argv[2], argv + 2);

	size_t count = strtoul(argv[2], NULL, 10);

	if (!strcmp(argv[1], "faults"))
		return fault(count);
	return !strcmp(argv[1], "calls") ? call(count) : call_in_threads(count);
}
