/*
 * A server with six workers that are mostly idle. A request that misses the cache waits for the
 * loader, which needs the store's lock, which the compactor holds while it checks every page.
 */
#define _GNU_SOURCE
#include <pthread.h>
#include <semaphore.h>
#include <stdbool.h>
#include <unistd.h>

#define FRAME __attribute__((noipa))

static pthread_mutex_t store_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_mutex_t cache_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t cache_filled = PTHREAD_COND_INITIALIZER;
static sem_t requests, misses;
static bool is_cached;
static volatile unsigned store[1 << 16];

FRAME static unsigned verify_pages(void)
{
	unsigned sum = 0;

	for (int pass = 0; pass < 800; pass++)
		for (int i = 0; i < 1 << 16; i++)
			sum = sum * 31 + store[i];
	return sum;
}

FRAME static void compact(void)
{
	pthread_mutex_lock(&store_lock);
	store[0] = verify_pages();
	pthread_mutex_unlock(&store_lock);
}

FRAME static void read_store(void)
{
	pthread_mutex_lock(&store_lock);
	store[1]++;
	pthread_mutex_unlock(&store_lock);
}

FRAME static void get_price(void)
{
	pthread_mutex_lock(&cache_lock);
	is_cached = false;
	sem_post(&misses);
	while (!is_cached)
		pthread_cond_wait(&cache_filled, &cache_lock);
	pthread_mutex_unlock(&cache_lock);
}

static void *compactor(void *unused)
{
	for (;;) {
		usleep(500000);
		compact();
	}
}

static void *loader(void *unused)
{
	for (;;) {
		sem_wait(&misses);
		read_store();
		pthread_mutex_lock(&cache_lock);
		is_cached = true;
		pthread_cond_broadcast(&cache_filled);
		pthread_mutex_unlock(&cache_lock);
	}
}

static void *serve(void *unused)
{
	for (;;) {
		sem_wait(&requests);
		get_price();
	}
}

static void start(const char *name, void *(*run)(void *))
{
	pthread_t thread;

	pthread_create(&thread, NULL, run, NULL);
	pthread_setname_np(thread, name);
}

int main(void)
{
	sem_init(&requests, 0, 0);
	sem_init(&misses, 0, 0);
	start("compactor", compactor);
	start("loader", loader);
	for (int i = 0; i < 6; i++)
		start("worker", serve);
	for (;;) {
		usleep(50000);
		sem_post(&requests);
	}
}
