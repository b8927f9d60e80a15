/* relay THREADS PASSES: a ring of threads, each of which wakes the next. */
#include <pthread.h>
#include <semaphore.h>
#include <stdlib.h>

static sem_t *turns, done;
static long threads, passes;

static void *take_turns(void *own)
{
	sem_t *turn = own, *next = &turns[(turn - turns + 1) % threads];

	for (;;) {
		sem_wait(turn);
		sem_post(--passes > 0 ? next : &done);
	}
	return NULL;
}

int main(int argc, char **argv)
{
	threads = atol(argv[1]);
	passes = atol(argv[2]);
	turns = calloc((size_t)threads, sizeof(*turns));
	sem_init(&done, 0, 0);
	for (long i = 0; i < threads; i++)
		sem_init(&turns[i], 0, 0);
	for (long i = 0; i < threads; i++)
		if (pthread_create(&(pthread_t){ 0 }, NULL, take_turns, &turns[i]))
			return 1;
	sem_post(turns);
	return sem_wait(&done);
}
