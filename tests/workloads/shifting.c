/*
 * Work that changes on request, for live views. One thread blocks in a read for ever. The other
 * spends 3/4 of its time under main > early > spin and 1/4 under main > late > other_spin; after
 * SIGUSR1, 1/20 and 19/20. With "churn N" it instead runs N short processes, one after another.
 */
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define FRAME __attribute__((noipa))

static volatile sig_atomic_t has_shifted;

FRAME void spin(long units)
{
	for (volatile long i = 0; i < units * 9973; i++)
		;
}

FRAME void other_spin(long units)
{
	for (volatile long i = 0; i < units * 9973; i++)
		;
}

FRAME void early(void)
{
	spin(has_shifted ? 1 : 15);
}

FRAME void late(void)
{
	other_spin(has_shifted ? 19 : 5);
}

FRAME void *blocked(void *unused)
{
	int ends[2];
	char byte;

	if (pipe(ends) || read(ends[0], &byte, 1))
		abort();
	return NULL;
}

static void shift(int number)
{
	has_shifted = 1;
}

static void churn(int count)
{
	while (count--) {
		if (!fork()) {
			execl("/bin/true", "true", NULL);
			_exit(1);
		}
		wait(NULL);
	}
}

int main(int argc, char **argv)
{
	pthread_t thread;

	if (argc > 2 && !strcmp(argv[1], "churn")) {
		churn(atoi(argv[2]));
		return 0;
	}
	signal(SIGUSR1, shift);
	pthread_create(&thread, NULL, blocked, NULL);
	puts("ready");
	fflush(stdout);
	for (;;) {
		early();
		late();
	}
}
