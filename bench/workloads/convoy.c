/* Threads that give up their CPU while they hold one mutex, so nearly every turn has to wait. */
#include <pthread.h>
#include <sched.h>

enum {
	THREADS = 8,
	TURNS = 10000,
};

static pthread_mutex_t convoy_lock = PTHREAD_MUTEX_INITIALIZER;

static void *take_turns(void *unused)
{
	for (int i = 0; i < TURNS; i++) {
		pthread_mutex_lock(&convoy_lock);
		sched_yield();
		pthread_mutex_unlock(&convoy_lock);
		sched_yield();
	}
	return NULL;
}

int main(void)
{
	pthread_t threads[THREADS];

	for (int i = 0; i < THREADS; i++)
		pthread_create(&threads[i], NULL, take_turns, NULL);
	for (int i = 0; i < THREADS; i++)
		pthread_join(threads[i], NULL);
	return 0;
}
