/*
 * A service whose eight workers are mostly idle. A request that misses the cache waits for the
 * loader, which needs the store's lock, which the compactor holds across an fdatasync.
 *   planted_service [SECONDS]   2 by default; it prints "ready", and keeps a nameless file in "."
 * At the end it prints the compactor's time in fdatasync, and how much of the requests' and of the
 * loader's waiting fell within those calls, summed over the threads.
 */
#include "planted.h"
#include <semaphore.h>
#include <sys/prctl.h>

enum {
	WORKERS = 8,
	SEGMENT_BYTES = 16 << 20
};

static sem_t requests;
static pthread_mutex_t store_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_mutex_t miss_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t missed = PTHREAD_COND_INITIALIZER, loaded = PTHREAD_COND_INITIALIZER;
static long misses, loads;
static int segment;

static struct {
	pthread_mutex_t lock;
	double sync_began;
	struct stopwatch syncs, requests_stalled, loader_stalled;
} metrics = { PTHREAD_MUTEX_INITIALIZER };

/* A clock that runs only during an fdatasync. */
static double synced_ms(void)
{
	pthread_mutex_lock(&metrics.lock);
	double ms =
		metrics.syncs.elapsed + (metrics.sync_began ? now_ms() - metrics.sync_began : 0);
	pthread_mutex_unlock(&metrics.lock);
	return ms;
}

SEPARATE void flush_segment(void)
{
	struct stopwatch start = read_clocks();

	pthread_mutex_lock(&metrics.lock);
	metrics.sync_began = start.began;
	pthread_mutex_unlock(&metrics.lock);
	if (fdatasync(segment))
		err(1, "fdatasync");
	pthread_mutex_lock(&metrics.lock);
	add_since(&metrics.syncs, start);
	metrics.sync_began = 0;
	pthread_mutex_unlock(&metrics.lock);
}

static void *run_compactor(void *unused)
{
	static char merged[SEGMENT_BYTES];

	for (;;) {
		usleep(100000);
		if (pwrite(segment, merged, sizeof(merged), 0) < 0)
			err(1, "pwrite");
		pthread_mutex_lock(&store_lock);
		flush_segment();
		pthread_mutex_unlock(&store_lock);
	}
	return unused;
}

SEPARATE void load_record(void)
{
	char record[512];
	double before = synced_ms();

	pthread_mutex_lock(&store_lock);
	metrics.loader_stalled.elapsed += synced_ms() - before;
	if (pread(segment, record, sizeof(record), 0) < 0)
		err(1, "pread");
	pthread_mutex_unlock(&store_lock);
}

static void *run_loader(void *unused)
{
	pthread_mutex_lock(&miss_lock);
	for (;;) {
		while (loads == misses)
			pthread_cond_wait(&missed, &miss_lock);
		pthread_mutex_unlock(&miss_lock);
		load_record();
		pthread_mutex_lock(&miss_lock);
		loads = misses;
		pthread_cond_broadcast(&loaded);
	}
	return unused;
}

SEPARATE void await_record(void)
{
	double before = synced_ms();

	pthread_mutex_lock(&miss_lock);
	long ticket = ++misses;
	pthread_cond_signal(&missed);
	while (loads < ticket)
		pthread_cond_wait(&loaded, &miss_lock);
	metrics.requests_stalled.elapsed += synced_ms() - before;
	pthread_mutex_unlock(&miss_lock);
}

SEPARATE void handle_request(void)
{
	static _Atomic unsigned count;
	volatile unsigned checksum = 0;

	if (count++ % 2)
		await_record();
	for (unsigned i = 0; i < 20000; i++)
		checksum += i;
}

static void *run_worker(void *unused)
{
	for (;;)
		if (!sem_wait(&requests))
			handle_request();
	return unused;
}

int main(int count, char **words)
{
	double end = now_ms() + 1000 * (count > 1 ? atof(words[1]) : 2);
	char name[] = "segment-XXXXXX";

	prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY); /* for where Yama restricts it */
	segment = mkstemp(name);
	if (segment < 0 || unlink(name))
		err(1, "%s", name);
	sem_init(&requests, 0, 0);
	for (int i = 0; i < WORKERS; i++)
		start_thread(run_worker, NULL);
	start_thread(run_loader, NULL);
	start_thread(run_compactor, NULL);
	puts("ready");
	fflush(stdout);
	while (now_ms() < end) {
		usleep(2000);
		sem_post(&requests);
	}
	/* The requests in flight end, and no further fdatasync begins. */
	pthread_mutex_lock(&miss_lock);
	while (loads < misses)
		pthread_cond_wait(&loaded, &miss_lock);
	pthread_mutex_unlock(&miss_lock);
	pthread_mutex_lock(&store_lock);
	usleep(10000);
	print_stopwatch("flush_segment", metrics.syncs);
	print_stopwatch("await_record", metrics.requests_stalled);
	print_stopwatch("load_record", metrics.loader_stalled);
	return 0;
}
