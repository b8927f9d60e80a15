/*
 * Each scene has a holder that keeps a lock for a planted time once its waiter sleeps, while idle
 * workers wait on a condition and a semaphore. Prints each lock's name, and the least and most
 * nanoseconds that it was waited for. With an argument, the first lock is never released.
 */
#define _GNU_SOURCE
#include <linux/futex.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define OWN __attribute__((noipa))

pthread_mutex_t hot_lock, warm_lock, timed_lock, robust_lock, inheriting_lock, queue_lock;
pthread_rwlock_t table_lock;
pthread_cond_t work;
sem_t tickets;
_Atomic int own_word;
static int is_over;

struct scene {
	_Atomic int waiter;
	const char *name;
	void (*wait)(void *), *lock;
	long waited;
};

static long now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * 1000000000L + time.tv_nsec;
}

OWN void want_mutex(void *lock)
{
	pthread_mutex_lock(lock);
	if (pthread_mutex_unlock(lock))
		abort();
}

OWN void want_in_time(void *lock)
{
	if (pthread_mutex_timedlock(lock, &(struct timespec){ time(NULL) + 100 }) ||
	    pthread_mutex_unlock(lock))
		abort();
}

OWN void want_table(void *lock)
{
	if (pthread_rwlock_rdlock(lock) || pthread_rwlock_unlock(lock))
		abort();
}

OWN void want_word(void *word)
{
	while (own_word)
		syscall(SYS_futex, word, FUTEX_WAIT_PRIVATE, 1, NULL);
}

OWN void release_mutex(void *lock)
{
	if (pthread_mutex_unlock(lock))
		abort();
}

OWN void release_warm(void *lock)
{
	if (pthread_mutex_unlock(lock))
		abort();
}

OWN void release_table(void *lock)
{
	if (pthread_rwlock_unlock(lock))
		abort();
}

OWN void release_word(void *word)
{
	own_word = 0;
	if (syscall(SYS_futex, word, FUTEX_WAKE_PRIVATE, 1) < 0)
		abort();
}

static void *waiter(void *argument)
{
	struct scene *scene = argument;
	long start = now();

	scene->waiter = gettid();
	scene->wait(scene->lock);
	scene->waited = now() - start;
	return NULL;
}

static int is_asleep(int tid)
{
	char text[256];

	snprintf(text, sizeof(text), "/proc/%d/stat", tid);

	FILE *file = fopen(text, "r");
	int asleep = file && fgets(text, sizeof(text), file) && strstr(text, ") S ");

	if (file)
		fclose(file);
	return asleep;
}

static void hold(struct scene *scene, int milliseconds, void (*release)(void *), void *lock)
{
	while (!is_asleep(scene->waiter))
		usleep(200);
	usleep(milliseconds * 1000);
	release(lock);
}

static void play(struct scene scene, int milliseconds, void (*release)(void *))
{
	pthread_t thread;

	pthread_create(&thread, NULL, waiter, &scene);
	hold(&scene, milliseconds, release, scene.lock);
	pthread_join(thread, NULL);
	printf("%s %ld %ld\n", scene.name, milliseconds * 1000000L, scene.waited);
}

static void play_mutex(const char *name, pthread_mutex_t *lock, void (*wait)(void *),
		       int milliseconds, void (*release)(void *))
{
	pthread_mutex_lock(lock);
	play((struct scene){ 0, name, wait, lock }, milliseconds, release);
}

/* The child has the lock at another address. */
static void play_shared(pthread_mutexattr_t *attributes)
{
	struct {
		pthread_mutex_t lock;
		struct scene scene;
	} * views[2];
	int fd = memfd_create("shared", 0);

	if (ftruncate(fd, sizeof(**views)))
		abort();
	for (int i = 0; i < 2; i++)
		views[i] = mmap(NULL, sizeof(**views), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	pthread_mutexattr_setpshared(attributes, PTHREAD_PROCESS_SHARED);
	pthread_mutex_init(&views[0]->lock, attributes);
	pthread_mutex_lock(&views[0]->lock);
	views[0]->scene = (struct scene){ 0, "shared", want_mutex, &views[1]->lock };
	if (!fork()) {
		waiter(&views[1]->scene);
		_exit(0);
	}
	hold(&views[0]->scene, 10, release_mutex, &views[0]->lock);
	wait(NULL);
	printf("shared 10000000 %ld\n", views[0]->scene.waited);
}

static void *idle_on_condition(void *unused)
{
	pthread_mutex_lock(&queue_lock);
	while (!is_over)
		pthread_cond_wait(&work, &queue_lock);
	pthread_mutex_unlock(&queue_lock);
	return NULL;
}

static void *idle_on_semaphore(void *unused)
{
	sem_wait(&tickets);
	return NULL;
}

static void never_release(void *lock)
{
	puts("stuck");
	fflush(stdout);
	pause();
}

int main(int count, char **arguments)
{
	pthread_mutexattr_t attributes;
	pthread_t idle[2];

	sem_init(&tickets, 0, 0);
	pthread_create(&idle[0], NULL, idle_on_condition, NULL);
	pthread_create(&idle[1], NULL, idle_on_semaphore, NULL);

	if (count > 1)
		play_mutex("hot_lock", &hot_lock, want_mutex, 0, never_release);
	for (int i = 0; i < 3; i++)
		play_mutex("hot_lock", &hot_lock, want_mutex, 20, release_mutex);
	play_mutex("warm_lock", &warm_lock, want_mutex, 15, release_warm);
	play_mutex("timed_lock", &timed_lock, want_in_time, 10, release_mutex);

	pthread_mutexattr_init(&attributes);
	pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST);
	pthread_mutex_init(&robust_lock, &attributes);
	play_mutex("robust_lock", &robust_lock, want_mutex, 10, release_mutex);

	pthread_mutexattr_init(&attributes);
	pthread_mutexattr_setprotocol(&attributes, PTHREAD_PRIO_INHERIT);
	pthread_mutex_init(&inheriting_lock, &attributes);
	play_mutex("inheriting_lock", &inheriting_lock, want_mutex, 10, release_mutex);

	pthread_rwlock_wrlock(&table_lock);
	play((struct scene){ 0, "table_lock", want_table, &table_lock }, 10, release_table);
	own_word = 1;
	play((struct scene){ 0, "own_word", want_word, &own_word }, 70, release_word);
	pthread_mutexattr_init(&attributes);
	play_shared(&attributes);

	pthread_mutex_lock(&queue_lock);
	is_over = 1;
	pthread_mutex_unlock(&queue_lock);
	pthread_cond_signal(&work);
	sem_post(&tickets);
	pthread_join(idle[0], NULL);
	pthread_join(idle[1], NULL);
	return 0;
}
