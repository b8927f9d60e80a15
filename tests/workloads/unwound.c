/*
 * Calls write(9, ...) from known stacks, for --call-graph unwind. With -DPLUGIN=NAME and
 * -DROOM=BYTES it is a library instead, which does so from a function of that name and frame size.
 */
#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define KEPT __attribute__((noinline, noclone))
#define USE(pointer) __asm__ volatile("" : : "r"(pointer) : "memory")

static KEPT void mark(void)
{
	ssize_t written = write(9, "", 0);

	USE(written);
}

#ifdef PLUGIN
KEPT void PLUGIN(void)
{
	char room[ROOM];

	mark();
	USE(room);
}

void enter(void)
{
	PLUGIN();
	USE(0);
}
#else
static inline __attribute__((always_inline)) void inlined(void)
{
	mark();
	USE(0);
}

/* Its frame holds "SSSS...", which the program's file does not. */
static KEPT void holder(size_t size)
{
	char secret[size];

	memset(secret, 'S', size);
	USE(secret);
	inlined();
}

static KEPT void use_plugin(const char *path)
{
	void *plugin = dlopen(path, RTLD_NOW);

	((void (*)(void))dlsym(plugin, "enter"))();
	dlclose(plugin);
}

static KEPT void in_child(void)
{
	mark();
	USE(0);
}

static char state_of(const char *stat_path)
{
	char text[256] = "";
	int fd = open(stat_path, O_RDONLY);
	ssize_t size = read(fd, text, sizeof(text) - 1);

	close(fd);
	return size > 0 ? strrchr(text, ')')[2] : 0;
}

/* Lets the recorder empty its rings. */
static void wait_for_parent(void)
{
	char path[64];

	snprintf(path, sizeof(path), "/proc/%d/stat", getppid());
	do
		usleep(1000);
	while (state_of(path) != 'S');
}

static int pipe_ends[2];

static KEPT void *waker(void *unused)
{
	char path[64];

	snprintf(path, sizeof(path), "/proc/self/task/%d/stat", getpid());
	while (state_of(path) != 'S')
		usleep(1000);
	usleep(20000);
	USE(write(pipe_ends[1], "", 1));
	return unused;
}

static KEPT void waiter(void)
{
	pthread_t thread;
	char byte;

	if (pipe(pipe_ends) || pthread_create(&thread, NULL, waker, NULL) ||
	    read(pipe_ends[0], &byte, 1) != 1)
		exit(1);
	pthread_join(thread, NULL);
	USE(0);
}

int main(int argc, char **argv)
{
	if (!strcmp(argv[1], "hold")) { /* BYTES TIMES */
		for (int i = 0; i < atoi(argv[3]); i++) {
			holder((size_t)atoi(argv[2]));
			if (i % 50 == 49)
				wait_for_parent();
		}
	} else if (!strcmp(argv[1], "plugins")) { /* PATH... */
		for (int i = 2; i < argc; i++) {
			use_plugin(argv[i]);
			if (i % 100 == 99)
				wait_for_parent();
		}
	} else if (!strcmp(argv[1], "spawn")) { /* COMMAND... */
		if (!fork()) {
			in_child();
			execv(argv[2], argv + 2);
		}
		wait(NULL);
	} else {
		waiter();
	}
	return 0;
}
#endif
