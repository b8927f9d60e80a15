/*
 * Sleeps in every way that has a cause, each in a thread that is named for it, until the main
 * thread lets it go. Usage: every_cause FOLDER [stay]; with "stay" it prints a line and never does.
 */
#define _GNU_SOURCE
#include <arpa/inet.h>
#include <err.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define SIZE (1 << 20)

/* In .data, in the part of .bss that the file maps, and far into the anonymous part. */
pthread_mutex_t data_lock = PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP;
static pthread_mutex_t cache_lock, inheriting_lock, *heap_lock;
static struct {
	char room[0x10000];
	pthread_mutex_t lock;
} pool;
static pthread_mutex_t guard;
static pthread_cond_t ready, never;
static pthread_rwlock_t table_lock;
static pthread_barrier_t start_line;
static sem_t tickets;
static int own_word = 2, is_ready;
static int pipes[3][2], sockets[2][2], locked_file;
static pthread_t joined;

static void check(int ok, const char *what)
{
	if (!ok)
		err(1, "%s", what);
}

static void take(int fd)
{
	char byte;

	check(read(fd, &byte, 1) == 1, "read");
}

static void in_data(void)
{
	pthread_mutex_lock(&data_lock);
}
static void in_bss(void)
{
	pthread_mutex_lock(&cache_lock);
}
static void in_member(void)
{
	pthread_mutex_lock(&pool.lock);
}
static void in_heap(void)
{
	pthread_mutex_lock(heap_lock);
}
static void inheriting(void)
{
	pthread_mutex_lock(&inheriting_lock);
}
static void rwlock(void)
{
	pthread_rwlock_rdlock(&table_lock);
}
static void barrier(void)
{
	pthread_barrier_wait(&start_line);
}
static void semaphore(void)
{
	sem_wait(&tickets);
}
static void join(void)
{
	pthread_join(joined, NULL);
}
static void own_futex(void)
{
	syscall(SYS_futex, &own_word, FUTEX_WAIT_PRIVATE, 2, NULL);
}
static void pipe_read(void)
{
	take(pipes[0][0]);
}
static void tcp_read(void)
{
	take(sockets[0][0]);
}
static void pipe_poll(void)
{
	poll(&(struct pollfd){ pipes[1][0], POLLIN }, 1, -1);
}
static void file_lock(void)
{
	flock(open("locked", O_RDONLY), LOCK_EX);
}
static void nap(void)
{
	usleep(30000);
}
static void poll_expires(void)
{
	poll(NULL, 0, 30);
}

static void condition(void)
{
	pthread_mutex_lock(&guard);
	while (!is_ready)
		pthread_cond_wait(&ready, &guard);
	pthread_mutex_unlock(&guard);
}

static void wait_expires(void)
{
	pthread_mutex_t own = PTHREAD_MUTEX_INITIALIZER;
	struct timespec limit;

	pthread_mutex_lock(&own);
	clock_gettime(CLOCK_REALTIME, &limit);
	limit.tv_nsec += 100000000;
	limit.tv_sec += limit.tv_nsec / 1000000000;
	limit.tv_nsec %= 1000000000;
	pthread_cond_timedwait(&never, &own, &limit);
}

static void tcp_epoll(void)
{
	struct epoll_event event = { EPOLLIN };
	int set = epoll_create1(0);

	epoll_ctl(set, EPOLL_CTL_ADD, sockets[1][0], &event);
	epoll_wait(set, &event, 1, 60000);
}

static void child(void)
{
	pid_t pid = fork();

	if (!pid) {
		pthread_setname_np(pthread_self(), "forked");
		close(pipes[2][1]);
		_exit(read(pipes[2][0], &pid, 1));
	}
	waitpid(pid, NULL, 0);
}

static int written(const char *name)
{
	static char block[SIZE];
	int fd = open(name, O_RDWR | O_CREAT, 0600);

	check(write(fd, block, SIZE) == SIZE && !fsync(fd), name);
	return fd;
}

static void sync_file(void)
{
	written("synced");
}

static void fault(void)
{
	int fd = written("mapped");
	volatile char *bytes = mmap(NULL, SIZE, PROT_READ, MAP_SHARED, fd, 0);

	posix_fadvise(fd, 0, 0, POSIX_FADV_DONTNEED);
	madvise((void *)bytes, SIZE, MADV_RANDOM);
	for (int at = 0; at < SIZE; at += SIZE / 16)
		(void)bytes[at];
}

#define WAY(name)                                                                                  \
	{                                                                                          \
#name, name                                                                        \
	}
static struct way {
	const char *name;
	void (*sleep)(void);
	pthread_t thread;
	_Atomic int tid;
} ways[] = {
	WAY(barrier),	WAY(join),	 WAY(in_data),	WAY(in_bss),	   WAY(in_member),
	WAY(in_heap),	WAY(inheriting), WAY(rwlock),	WAY(semaphore),	   WAY(own_futex),
	WAY(condition), WAY(pipe_read),	 WAY(tcp_read), WAY(pipe_poll),	   WAY(tcp_epoll),
	WAY(file_lock), WAY(child),	 WAY(nap),	WAY(poll_expires), WAY(wait_expires),
	WAY(sync_file), WAY(fault),
};

static void *run(void *argument)
{
	struct way *way = argument;

	pthread_setname_np(pthread_self(), way->name);
	way->tid = gettid();
	way->sleep();
	return NULL;
}

static int is_asleep_or_gone(const struct way *way)
{
	char path[64], state = 'S';

	snprintf(path, sizeof(path), "/proc/self/task/%d/stat", way->tid);

	FILE *file = fopen(path, "r");

	if (file && (fscanf(file, "%*d %*s %c", &state), 1))
		fclose(file);
	return way->tid && state == 'S';
}

static void connect_pair(int *pair)
{
	struct sockaddr_in address = { AF_INET, 0, { htonl(INADDR_LOOPBACK) } };
	struct sockaddr *any = (struct sockaddr *)&address;
	socklen_t size = sizeof(address);
	int listener = socket(AF_INET, SOCK_STREAM, 0);

	pair[0] = socket(AF_INET, SOCK_STREAM, 0);
	check(!bind(listener, any, size) && !listen(listener, 1) &&
		      !getsockname(listener, any, &size) && !connect(pair[0], any, size),
	      "connect");
	pair[1] = accept(listener, NULL, NULL);
}

int main(int argc, char **argv)
{
	pthread_mutex_t *locks[] = { &data_lock, &cache_lock, &pool.lock, &inheriting_lock,
				     heap_lock = calloc(1, sizeof(*heap_lock)) };
	struct way *end = ways + sizeof(ways) / sizeof(*ways);
	pthread_mutexattr_t inherits;

	check(argc > 1 && !chdir(argv[1]), "the folder");
	pthread_mutexattr_init(&inherits);
	pthread_mutexattr_setprotocol(&inherits, PTHREAD_PRIO_INHERIT);
	pthread_mutex_init(&inheriting_lock, &inherits);
	for (int i = 0; i < 5; i++)
		pthread_mutex_lock(locks[i]);
	pthread_rwlock_wrlock(&table_lock);
	pthread_barrier_init(&start_line, NULL, 2);
	sem_init(&tickets, 0, 0);
	for (int i = 0; i < 3; i++)
		check(!pipe(pipes[i]), "pipe");
	connect_pair(sockets[0]);
	connect_pair(sockets[1]);
	flock(locked_file = open("locked", O_RDONLY | O_CREAT, 0600), LOCK_EX);
	for (struct way *way = ways; way < end; way++) {
		pthread_create(&way->thread, NULL, run, way);
		joined = ways->thread;
		while (!is_asleep_or_gone(way))
			usleep(1000);
	}
	usleep(150000);
	if (argc > 2) {
		check(write(1, "asleep\n", 7) == 7, "write");
		pause();
	}

	for (int i = 0; i < 5; i++)
		pthread_mutex_unlock(locks[i]);
	pthread_rwlock_unlock(&table_lock);
	pthread_barrier_wait(&start_line);
	sem_post(&tickets);
	own_word = 0;
	syscall(SYS_futex, &own_word, FUTEX_WAKE_PRIVATE, 1);
	pthread_mutex_lock(&guard);
	is_ready = 1;
	pthread_mutex_unlock(&guard);
	pthread_cond_signal(&ready);
	for (int i = 0; i < 5; i++)
		check(write(i < 3 ? pipes[i][1] : sockets[i - 3][1], "x", 1) == 1, "write");
	flock(locked_file, LOCK_UN);
	for (struct way *way = ways + 1; way < end; way++)
		pthread_join(way->thread, NULL);
}
