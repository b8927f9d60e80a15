/*
 * A service whose eight workers are mostly idle. A request that misses the cache waits for the
 * loader, which needs the store's lock, which the compactor holds across an fdatasync.
 *   planted_service [SECONDS]   2 by default; it prints "ready", and keeps a nameless file in "."
 * At the end it prints the compactor's time in fdatasync, and how much of the requests' and of the
 * loader's waiting was for those calls, summed over the threads.
 */
#include "planted.h"
#include <semaphore.h>
#include <sys/param.h>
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

static struct stopwatch flushes, requests_stalled;

/* A clock that runs while the loader waits for the lock and the compactor is in fdatasync. */
static double stalled_ms(int change)
{
	static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
	static double total, last;
	static int conditions;

	pthread_mutex_lock(&lock);
	double now = now_ms(), ms = total += conditions == 2 ? now - last : 0;
	last = now;
	conditions += change;
	pthread_mutex_unlock(&lock);
	return ms;
}

SEPARATE void flush_segment(void)
{
	struct stopwatch start = read_clocks();

	stalled_ms(+1);
	if (fdatasync(segment))
		err(1, "fdatasync");
	stalled_ms(-1);
	add_since(&flushes, start);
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

	stalled_ms(+1);
	pthread_mutex_lock(&store_lock);
	stalled_ms(-1);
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
	double queued = queued_ms(), stalled = stalled_ms(0);

	pthread_mutex_lock(&miss_lock);
	long ticket = ++misses;
	pthread_cond_signal(&missed);
	while (loads < ticket)
		pthread_cond_wait(&loaded, &miss_lock);
	stalled = stalled_ms(0) - stalled;
	requests_stalled.elapsed += stalled;
	requests_stalled.queued += MIN(stalled, queued_ms() - queued);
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
	print_stopwatch("flush_segment", flushes);
	print_stopwatch("await_record", requests_stalled);
	print_stopwatch("load_record", (struct stopwatch){ .elapsed = stalled_ms(0) });
	print_stopwatch("process", (struct stopwatch){ .cpu = clock_ms(CLOCK_PROCESS_CPUTIME_ID) });
	return 0;
}
