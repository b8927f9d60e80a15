/*
 * What the programs with a planted cause share: threads that have nothing to do with the cause,
 * and a stopwatch that reads the kernel's own accounts. A measurement is printed as a line,
 *   NAME tid=N began=MS elapsed=MS cpu=MS queued=MS
 * where `queued` is the time spent waiting for a CPU, and `began` is on CLOCK_MONOTONIC.
 */
#pragma once
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <err.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

/* As if it were in a file of its own. */
#define SEPARATE __attribute__((noipa))
#define INLINE static inline __attribute__((always_inline))

struct stopwatch {
	double began, elapsed, cpu, queued;
	int tid;
};

static inline double clock_ms(clockid_t clock)
{
	struct timespec time;

	clock_gettime(clock, &time);
	return time.tv_sec * 1e3 + time.tv_nsec / 1e6;
}

static inline double now_ms(void)
{
	return clock_ms(CLOCK_MONOTONIC);
}

static inline double queued_ms(void)
{
	FILE *file = fopen("/proc/thread-self/schedstat", "r");
	double ns;

	if (!file || fscanf(file, "%*f %lf", &ns) != 1)
		err(1, "schedstat");
	fclose(file);
	return ns / 1e6;
}

/* Reads again if the thread lost its CPU between one clock and the next. */
static inline struct stopwatch read_clocks(void)
{
	struct stopwatch now;

	do {
		now.queued = queued_ms();
		now.cpu = clock_ms(CLOCK_THREAD_CPUTIME_ID);
		now.began = now.elapsed = now_ms();
	} while (now.queued != queued_ms());
	now.tid = gettid();
	return now;
}

static inline void add_since(struct stopwatch *total, struct stopwatch start)
{
	struct stopwatch now = read_clocks();

	if (!total->tid) {
		total->tid = start.tid;
		total->began = start.began;
	}
	total->elapsed += now.elapsed - start.elapsed;
	total->cpu += now.cpu - start.cpu;
	total->queued += now.queued - start.queued;
}

static inline void print_stopwatch(const char *name, struct stopwatch total)
{
	printf("%s tid=%d began=%.3f elapsed=%.3f cpu=%.3f queued=%.3f\n", name, total.tid,
	       total.began, total.elapsed, total.cpu, total.queued);
	fflush(stdout);
}

/* The same CPU time on any machine. */
INLINE void compute_for(double ms)
{
	double end = clock_ms(CLOCK_THREAD_CPUTIME_ID) + ms;
	volatile unsigned hash = 1;

	while (clock_ms(CLOCK_THREAD_CPUTIME_ID) < end)
		for (unsigned i = 0; i < 100000; i++)
			hash = hash * 31 + i;
}

static inline pthread_t start_thread(void *(*run)(void *), void *argument)
{
	pthread_t thread;

	if (pthread_create(&thread, NULL, run, argument))
		errx(1, "cannot start a thread");
	return thread;
}

static inline void *spare_worker(void *unused)
{
	static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
	static pthread_cond_t has_work = PTHREAD_COND_INITIALIZER;

	pthread_mutex_lock(&lock);
	for (;;)
		pthread_cond_wait(&has_work, &lock);
	return unused;
}

static inline void *heartbeat(void *unused)
{
	for (;;)
		usleep(50000);
	return unused;
}

static inline void start_idle_threads(void)
{
	for (int i = 0; i < 3; i++)
		start_thread(spare_worker, NULL);
	start_thread(heartbeat, NULL);
}
