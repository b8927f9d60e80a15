/* System calls whose right account is known: calls CASE. Each case is described at its function. */
#define _GNU_SOURCE
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

static int create(const char *path, int flags)
{
	return open(path, O_WRONLY | O_CREAT | flags, 0600);
}

static void put(int fd)
{
	if (write(fd, "secret", 6) != 6)
		abort();
}

static void *replace_with_d(void *fd)
{
	dup2(create("D", 0), *(int *)fd);
	return NULL;
}

/* Writes go to A, B, C, D; to E in a child; to D; and after exec to D and a pipe. */
static void files(void)
{
	int fd = create("A", 0);
	pthread_t thread;

	put(fd);
	close(fd);
	put(fd = create("B", 0));
	dup2(create("C", 0), fd);
	put(fd);
	pthread_create(&thread, NULL, replace_with_d, &fd);
	pthread_join(thread, NULL);
	put(fd);
	if (!fork()) {
		close(fd);
		put(create("E", 0));
		_exit(0);
	}
	wait(NULL);
	put(fd);
	close_range(4, ~0U, 0);
	create("F", O_CLOEXEC);
	create("G", O_CLOEXEC);
	execl("/proc/self/exe", "calls", "after-exec", NULL);
}

static void after_exec(void)
{
	int ends[2];

	put(3);
	if (!pipe(ends))
		put(ends[1]);
}

static void ignore(int signal)
{
	(void)signal;
}

/* 5 forks, 11 rt_sigreturn, an interrupted read, and one each of four rare calls. */
static void mixed(void)
{
	struct itimerval soon = { .it_value.tv_usec = 200000 };
	int ends[2];
	char byte;

	for (int i = 0; i < 5; i++) {
		if (!fork())
			_exit(0);
		wait(NULL);
	}
	sigaction(SIGALRM, &(struct sigaction){ .sa_handler = ignore }, NULL);
	for (int i = 0; i < 10; i++)
		raise(SIGALRM);
	if (pipe(ends) || setitimer(ITIMER_REAL, &soon, NULL) || read(ends[0], &byte, 1) >= 0)
		abort();
	for (size_t i = 0; i < 4; i++)
		syscall((long[]){ 451, 452, 462, 999 }[i], -1L, 0L, -1L, -1L);
}

static void many(void)
{
	for (int i = 0; i < 100000; i++)
		getppid();
}

/* Below a stack that is deep enough to fill the largest copy. */
static void few(void)
{
	volatile char depth[1 << 16];

	for (size_t i = 0; i < sizeof(depth); i += 512)
		depth[i] = 0;
	for (int i = 0; i < 200; i++)
		getppid();
}

/* Prints its pid, and waits for input. */
static void stuck(void)
{
	char byte;

	dprintf(1, "%d\n", getpid());
	if (read(0, &byte, 1) > 0)
		abort();
}

/* Writes go to A, d/A, d/B and e/B; to e/f/A in a child; to e/C; and to C. */
static void moves(void)
{
	int start = open(".", O_PATH), fd;

	put(create("A", 0));
	if (mkdir("d", 0700) || mkdir("d/f", 0700) || chdir("d"))
		abort();
	put(fd = create("A", 0));
	rename("A", "./B");
	put(fd);
	renameat(start, "d", start, "e");
	put(fd);
	if (!fork()) {
		if (!chdir("f"))
			put(create("A", 0));
		_exit(0);
	}
	wait(NULL);
	put(create("C", 0));
	if (!fchdir(start))
		put(create("C", 0));
}

static void run_on(int cpu)
{
	cpu_set_t cpus;

	CPU_ZERO(&cpus);
	CPU_SET(cpu, &cpus);
	if (sched_setaffinity(0, sizeof(cpus), &cpus))
		abort();
}

/* One call takes it off CPU 0, and after 200 ms another of the same name brings it back. */
static void away(void)
{
	run_on(0);
	run_on(1);
	usleep(200000);
	run_on(0);
}

/*
 * With its recorder stopped, it floods CPU 0 with calls, waits 200 ms, and leaves for CPU 1 in
 * another of the same name. It then lets the recorder go on.
 */
static void flood(void)
{
	run_on(0);
	kill(getppid(), SIGSTOP);
	for (int i = 0; i < 5000; i++)
		run_on(0);
	usleep(200000);
	run_on(1);
	kill(getppid(), SIGCONT);
}

static void *exec_later(void *unused)
{
	usleep(300000);
	execl("/proc/self/exe", "calls", "nothing", NULL);
	return unused;
}

/* The leader has slept for 300 ms when another thread calls exec. */
static void thread_exec(void)
{
	pthread_t thread;

	pthread_create(&thread, NULL, exec_later, NULL);
	sleep(60);
}

/* Writes to a file that it opened at the start, every 10 ms until it is killed. */
static void server(void)
{
	int fd = create("log", 0);

	for (;; usleep(10000))
		put(fd);
}

static __attribute__((noinline)) void slow_path(void)
{
	usleep(300000);
	__asm__ volatile("");
}

static __attribute__((noinline)) void fast_path(void)
{
	for (int i = 0; i < 100; i++)
		usleep(1000);
}

static void sleeps(void)
{
	slow_path();
	fast_path();
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(void);
	} cases[] = {
		{ "files", files },
		{ "after-exec", after_exec },
		{ "mixed", mixed },
		{ "many", many },
		{ "thread-exec", thread_exec },
		{ "server", server },
		{ "sleeps", sleeps },
		{ "few", few },
		{ "stuck", stuck },
		{ "moves", moves },
		{ "away", away },
		{ "flood", flood },
	};

	for (size_t i = 0; argc > 1 && i < sizeof(cases) / sizeof(*cases); i++)
		if (!strcmp(argv[1], cases[i].name))
			cases[i].run();
	return 0;
}
