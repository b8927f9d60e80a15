/*
 * handovers [SCENE...]: plays the scenes at once, each in a process of its own. In each, a thread
 * with the scene's name sleeps, and one named SCENE+ ends that sleep after 23 ms, or 503 with $LONG
 * set. In those that end in "-timer", SCENE+ exits during the sleep, and a timer ends it.
 */
#define _GNU_SOURCE
#include <arpa/inet.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/select.h>
#include <sys/wait.h>
#include <unistd.h>

static const char *scene;
static pid_t waiter;
static int ends[2], gate[2];
static char byte;
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t condition = PTHREAD_COND_INITIALIZER;

static void must(int is_well)
{
	if (!is_well) {
		perror(scene);
		exit(1);
	}
}

static void be_waiter(void)
{
	prctl(PR_SET_NAME, scene);
}

static void be_other(void)
{
	prctl(PR_SET_NAME, "other");
}

/* Whether the waiter has taken its name, and sleeps. */
static int is_waiting(void)
{
	char path[64], line[128] = "", expected[64];

	snprintf(path, sizeof(path), "/proc/%d/stat", waiter);

	int fd = open(path, O_RDONLY);

	must(fd >= 0 && read(fd, line, sizeof(line) - 1) > 0);
	close(fd);
	snprintf(expected, sizeof(expected), "(%s) ", scene);
	return strstr(line, expected) && strstr(line, expected)[strlen(expected)] != 'R';
}

static void *be_waker(void *unused)
{
	char name[16];

	snprintf(name, sizeof(name), "%s+", scene);
	prctl(PR_SET_NAME, name);
	while (!strstr(scene, "-timer") && !is_waiting())
		usleep(1000);
	usleep(getenv("LONG") ? 503000 : 23000);
	return NULL;
}

static pthread_t start_thread(void *(*run)(void *))
{
	pthread_t thread;

	must(!pthread_create(&thread, NULL, run, NULL));
	return thread;
}

static pid_t start_process(void *(*run)(void *))
{
	pid_t pid = fork();

	if (!pid) {
		run(NULL);
		_exit(0);
	}
	return pid;
}

static void *write_byte(void *unused)
{
	be_waker(NULL);
	must(write(ends[1], "", 1) == 1);
	pause();
	return NULL;
}

static void read_byte(void)
{
	be_waiter();
	must(read(ends[0], &byte, 1) >= 0);
	be_other();
}

static void *hold_mutex(void *unused)
{
	pthread_mutex_lock(&mutex);
	must(write(ends[1], "", 1) == 1);
	be_waker(NULL);
	pthread_mutex_unlock(&mutex);
	pause();
	return NULL;
}

static void play_mutex(void)
{
	must(!pipe(ends));
	start_thread(hold_mutex);
	must(read(ends[0], &byte, 1) == 1);
	be_waiter();
	pthread_mutex_lock(&mutex);
}

static void *signal_condition(void *unused)
{
	be_waker(NULL);
	pthread_cond_signal(&condition);
	pause();
	return NULL;
}

static void play_condition(void)
{
	start_thread(signal_condition);
	pthread_mutex_lock(&mutex);
	be_waiter();
	pthread_cond_wait(&condition, &mutex);
}

static void play_pipe(void)
{
	must(!pipe(ends));
	start_thread(write_byte);
	read_byte();
}

static void connect_ends(int type)
{
	struct sockaddr_in address = { AF_INET, 0, { htonl(INADDR_LOOPBACK) } };
	socklen_t size = sizeof(address);

	ends[0] = socket(AF_INET, type, 0);
	ends[1] = socket(AF_INET, type, 0);
	must(!bind(ends[0], (void *)&address, size));
	must(!getsockname(ends[0], (void *)&address, &size));
	must(type == SOCK_DGRAM || !listen(ends[0], 1));
	must(!connect(ends[1], (void *)&address, size));
	if (type == SOCK_STREAM)
		ends[0] = accept(ends[0], NULL, NULL);
}

static void play_tcp(void)
{
	connect_ends(SOCK_STREAM);
	start_thread(write_byte);
	read_byte();
}

static void play_udp(void)
{
	connect_ends(SOCK_DGRAM);
	start_thread(write_byte);
	read_byte();
}

static void do_nothing(int number)
{
}

static void suspend_for(int number, void *(*run)(void *))
{
	sigset_t only, none;

	sigemptyset(&none);
	sigemptyset(&only);
	sigaddset(&only, number);
	sigprocmask(SIG_BLOCK, &only, NULL);
	signal(number, do_nothing);
	start_process(run);
	be_waiter();
	if (!strcmp(scene, "pselect"))
		pselect(0, NULL, NULL, NULL, NULL, &none);
	else
		sigsuspend(&none);
}

static void *send_signal(void *unused)
{
	be_waker(NULL);
	kill(waiter, SIGUSR1);
	return NULL;
}

static void play_signal(void)
{
	suspend_for(SIGUSR1, send_signal);
}

static void play_sigchld(void)
{
	suspend_for(SIGCHLD, be_waker);
}

static void play_join(void)
{
	pthread_t thread = start_thread(be_waker);

	be_waiter();
	pthread_join(thread, NULL);
}

static void *end_early(void *unused)
{
	usleep(5000);
	return NULL;
}

static void play_wait(void)
{
	pid_t child = start_process(be_waker);

	start_process(end_early);
	be_waiter();
	waitpid(child, NULL, 0);
}

static void *fill_memory(void *unused)
{
	must(mmap(NULL, 64 << 20, PROT_READ | PROT_WRITE,
		  MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0) != MAP_FAILED);
	return be_waker(NULL);
}

static void read_until_exit(void *(*run)(void *))
{
	start_process(run);
	close(ends[1]);
	read_byte();
}

static void play_large(void)
{
	must(!pipe(ends));
	read_until_exit(fill_memory);
}

static void play_hang_up(void)
{
	connect_ends(SOCK_STREAM);
	read_until_exit(be_waker);
}

static void *read_pipe(void *unused)
{
	close(ends[1]);
	read_byte();
	return NULL;
}

static void *be_last_writer(void *unused)
{
	close(gate[1]);
	must(!read(gate[0], &byte, 1));
	return be_waker(NULL);
}

static void play_pipeline(void)
{
	must(!pipe(ends));
	waiter = start_process(read_pipe);
	must(!pipe(gate));
	start_process(be_last_writer);
	close(ends[1]);
	close(gate[1]);
}

static void play_vfork(void)
{
	be_waiter();
	if (!vfork()) {		/* NOLINT: the wait in it is the scene */
		be_waker(NULL); /* NOLINT: it only reads and sleeps */
		_exit(0);
	}
}

static void *end_process(void *unused)
{
	be_waker(NULL);
	_exit(0);
}

static void play_killed(void)
{
	start_thread(end_process);
	be_waiter();
	pause();
}

static void *replace_process(void *unused)
{
	be_waker(NULL);
	must(!execl("/proc/self/exe", "handovers", "no scene", (char *)NULL));
	return NULL;
}

static void play_exec(void)
{
	start_thread(replace_process);
	be_waiter();
	pause();
}

static void play_sleep_timer(void)
{
	start_process(be_waker);
	be_waiter();
	usleep(150000);
}

static void play_poll_timer(void)
{
	start_process(be_waker);
	be_waiter();
	poll(NULL, 0, 500); /* Long enough that a stalled guest's exit is not close to its end. */
}

static const struct {
	const char *name;
	void (*play)(void);
} scenes[] = {
	{ "mutex", play_mutex },
	{ "condition", play_condition },
	{ "pipe", play_pipe },
	{ "tcp", play_tcp },
	{ "udp", play_udp },
	{ "signal", play_signal },
	{ "sigsuspend", play_sigchld },
	{ "pselect", play_sigchld },
	{ "join", play_join },
	{ "wait", play_wait },
	{ "large", play_large },
	{ "hang-up", play_hang_up },
	{ "pipeline", play_pipeline },
	{ "vfork", play_vfork },
	{ "killed", play_killed },
	{ "exec", play_exec },
	{ "sleep-timer", play_sleep_timer },
	{ "poll-timer", play_poll_timer },
};

static int wait_for_children(void)
{
	int status, failed = 0;

	be_other();
	while (wait(&status) > 0)
		failed |= status;
	return !!failed;
}

int main(int argc, char **argv)
{
	be_other();
	for (size_t i = 0; i < sizeof(scenes) / sizeof(*scenes); i++) {
		int is_chosen = argc == 1;

		for (int word = 1; word < argc; word++)
			is_chosen |= !strcmp(argv[word], scenes[i].name);
		if (is_chosen && !fork()) {
			scene = scenes[i].name;
			waiter = getpid();
			scenes[i].play();
			_exit(wait_for_children());
		}
	}
	return wait_for_children();
}
