/*
 * `hangs KIND` never ends. It prints "NAME TID" for each thread or process that plays a part, and
 * then "ready" once all of them are asleep in their last wait.
 */
#define _GNU_SOURCE
#include <linux/futex.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#define MOST_PARTS 64
#define PART __attribute__((noinline)) static

static struct shared {
	pthread_mutex_t left, right;
	pthread_barrier_t barrier;
	atomic_int tids[MOST_PARTS], count;
} * shared;
static pthread_mutex_t lonely_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t never = PTHREAD_COND_INITIALIZER;
static int has_time_limit, is_holder_busy;
static pthread_mutex_t node_locks[MOST_PARTS];
static pthread_barrier_t nodes_are_locked;
static char **edges;

/* What the caller does next is its last wait. */
static void announce(const char *name)
{
	dprintf(1, "%s %d\n", name, gettid());
	shared->tids[shared->count++] = gettid();
}

static pthread_t start(void *(*part)(void *))
{
	pthread_t thread;

	pthread_create(&thread, NULL, part, NULL);
	return thread;
}

PART void *left_first(void *unused)
{
	pthread_mutex_lock(&shared->left);
	pthread_barrier_wait(&shared->barrier);
	announce("left_first");
	pthread_mutex_lock(&shared->right);
	abort();
}

PART void *right_first(void *unused)
{
	pthread_mutex_lock(&shared->right);
	pthread_barrier_wait(&shared->barrier);
	announce("right_first");
	if (has_time_limit)
		pthread_mutex_timedlock(&shared->left, &(struct timespec){ time(NULL) + 3600 });
	else
		pthread_mutex_lock(&shared->left);
	abort();
}

PART void *wants(void *unused)
{
	announce("wants");
	pthread_mutex_lock(&lonely_lock);
	abort();
}

PART void *relocks(void *unused)
{
	pthread_mutex_lock(&lonely_lock);
	announce("relocks");
	pthread_mutex_lock(&lonely_lock);
	abort();
}

PART void *leaves(void *unused)
{
	dprintf(1, "leaves %d\n", gettid());
	pthread_mutex_lock(&lonely_lock);
	return NULL;
}

PART void *joins(void *unused)
{
	pthread_mutex_lock(&lonely_lock);
	pthread_t thread = start(wants);

	announce("joins");
	pthread_join(thread, NULL);
	abort();
}

PART void *holds(void *unused)
{
	pthread_mutex_lock(&lonely_lock);
	for (int i = 0; i < 5; i++)
		start(wants);
	while (is_holder_busy)
		for (volatile int i = 0; i < 1000000 || usleep(1000); i++)
			;
	announce("holds");
	pause();
	abort();
}

PART void *idles(void *unused)
{
	pthread_mutex_lock(&lonely_lock);
	announce("idles");
	for (;;)
		pthread_cond_wait(&never, &lonely_lock);
}

/* A lock of the program's own, whose neighbours look just like a mutex that it holds itself. */
PART void *mimics(void *unused)
{
	int words[10] = { 2, 0, gettid(), 1 };

	announce("mimics");
	syscall(SYS_futex, words, FUTEX_WAIT_PRIVATE, 2, NULL);
	abort();
}

PART void *ticks(void *unused)
{
	for (;;)
		usleep(5000);
}

/* Each holds a lock of its own, and then wants that of the node that its argument names, if any. */
PART void *node(void *number)
{
	int next = atoi(edges[(long)number]);
	char name[16];

	pthread_mutex_lock(&node_locks[(long)number]);
	pthread_barrier_wait(&nodes_are_locked);
	sprintf(name, "%ld", (long)number);
	announce(name);
	if (next >= 0)
		pthread_mutex_lock(&node_locks[next]);
	pause();
	abort();
}

static int start_graph(void)
{
	long count = 0;

	while (edges[count])
		count++;
	pthread_barrier_init(&nodes_are_locked, NULL, count);
	for (long i = 0; i < count; i++)
		pthread_create(&(pthread_t){ 0 }, NULL, node, (void *)i);
	return count;
}

static int is_asleep(int tid)
{
	char path[32], text[512] = "";

	sprintf(path, "/proc/%d/stat", tid);
	FILE *file = fopen(path, "r");

	fgets(text, sizeof(text), file);
	fclose(file);
	return strstr(text, ") S") != NULL;
}

static void make_shared(const char *kind)
{
	pthread_mutexattr_t mutex;
	pthread_barrierattr_t barrier;

	shared = mmap(NULL, sizeof(*shared), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1,
		      0);
	pthread_mutexattr_init(&mutex);
	if (!strcmp(kind, "processes"))
		pthread_mutexattr_setpshared(&mutex, PTHREAD_PROCESS_SHARED);
	if (!strcmp(kind, "robust"))
		pthread_mutexattr_setrobust(&mutex, PTHREAD_MUTEX_ROBUST);
	if (!strcmp(kind, "recursive"))
		pthread_mutexattr_settype(&mutex, PTHREAD_MUTEX_RECURSIVE);
	pthread_mutex_init(&shared->left, &mutex);
	if (!strcmp(kind, "inheriting"))
		pthread_mutexattr_setprotocol(&mutex, PTHREAD_PRIO_INHERIT);
	pthread_mutex_init(&shared->right, &mutex);
	pthread_barrierattr_init(&barrier);
	pthread_barrierattr_setpshared(&barrier, PTHREAD_PROCESS_SHARED);
	pthread_barrier_init(&shared->barrier, &barrier, 2);
}

static void start_process(void *(*part)(void *))
{
	if (fork())
		return;
	prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
	part(NULL);
}

/* Returns how many parts will announce themselves. */
static int start_parts(const char *kind)
{
	if (!strcmp(kind, "self"))
		return start(relocks), 1;
	if (!strcmp(kind, "exited"))
		return pthread_join(start(leaves), NULL), start(wants), 1;
	if (!strcmp(kind, "forked"))
		return leaves(NULL), start_process(wants), 1;
	if (!strcmp(kind, "join"))
		return start(joins), 2;
	if (!strcmp(kind, "held"))
		return start(holds), 6;
	if (!strcmp(kind, "busy"))
		return is_holder_busy = 1, start(holds), 5;
	if (!strcmp(kind, "graph"))
		return start_graph();
	if (!strcmp(kind, "idle"))
		return start(idles), 1;
	if (!strcmp(kind, "mimic"))
		return start(mimics), 1;
	if (!strcmp(kind, "processes"))
		return start_process(left_first), start_process(right_first), 2;
	if (!strcmp(kind, "ticking"))
		start(ticks);
	if (!strcmp(kind, "stubborn")) {
		signal(SIGINT, SIG_IGN);
		signal(SIGTERM, SIG_IGN);
	}
	has_time_limit = !strcmp(kind, "timed");
	return start(left_first), start(right_first), 2;
}

int main(int count, char **words)
{
	prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY); /* for where Yama restricts it */
	edges = words + 2;
	make_shared(words[1]);
	for (int i = 0, parts = start_parts(words[1]); i < parts; i++)
		while (!shared->tids[i] || !is_asleep(shared->tids[i]))
			usleep(1000);
	dprintf(1, "ready\n");
	pause();
}
