/*
 * Leaves functions in every way. For each call that returns it prints the function's name and two
 * bounds of its duration in nanoseconds, by its own clock, in the order that the calls began.
 */
#include <csetjmp>
#include <csignal>
#include <cstdio>
#include <ctime>
#include <pthread.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#define TIMED extern "C" __attribute__((noipa))

static struct bounds {
	const char *name;
	long least, most;
} calls[100];
static int count;
static jmp_buf landing;
static ucontext_t home, coroutines[2];
static char stacks[3][1 << 16];

static long now()
{
	timespec time;

	clock_gettime(CLOCK_MONOTONIC_RAW, &time);
	return time.tv_sec * 1000000000L + time.tv_nsec;
}

static void work(bounds *call)
{
	long start = now();

	usleep(300);
	call->least += now() - start;
}

#define CALL(function, argument)                                                                   \
	do {                                                                                       \
		bounds *call_ = &calls[count++];                                                   \
		long start_ = now();                                                               \
		function(call_, argument);                                                         \
		call_->most = now() - start_;                                                      \
		call_->name = #function;                                                           \
	} while (0)

TIMED void recurses(bounds *call, int depth)
{
	work(call);
	if (depth)
		CALL(recurses, depth - 1);
}

TIMED void throws(bounds *call, int fails)
{
	work(call);
	if (fails)
		throw fails;
}

TIMED void jumps(bounds *call, int fails)
{
	work(call);
	if (fails)
		longjmp(landing, 1);
}

/* Ends in a jump to a function that others call too, and that may throw. */
TIMED void hands_over(bounds *call, int fails)
{
	work(call);
	throws(call, fails);
}

static void (*volatile target)(bounds *, int) = throws;

TIMED void dispatches(bounds *call, int fails)
{
	work(call);
	target(call, fails);
}

TIMED void yields(bounds *call, int which)
{
	work(call);
	swapcontext(&coroutines[which], &home);
	work(call);
}

TIMED void signals(bounds *call, int raises)
{
	if (raises)
		raise(SIGUSR1);
	work(call);
}

TIMED void forks(bounds *call, int)
{
	work(call);
	if (fork())
		wait(nullptr);
	work(call);
}

TIMED void exits(bounds *call, int)
{
	work(call);
	pthread_exit(nullptr);
}

static void run_coroutine(int which)
{
	CALL(yields, which);
}

static void leave_early()
{
	for (volatile int i = 0; i < 6; i = i + 1) {
		try {
			CALL(throws, i % 2);
		} catch (int) {
		}
		try {
			CALL(hands_over, i % 2);
		} catch (int) {
		}
		if (!setjmp(landing))
			CALL(jumps, i % 2);
		CALL(dispatches, 0);
	}
}

static void switch_stacks()
{
	stack_t stack = { stacks[2], 0, sizeof(stacks[2]) };
	struct sigaction action = {};

	for (int i = 0; i < 2; i++) {
		getcontext(&coroutines[i]);
		coroutines[i].uc_stack = { stacks[i], 0, sizeof(stacks[i]) };
		coroutines[i].uc_link = &home;
		makecontext(&coroutines[i], (void (*)())run_coroutine, 1, i);
	}
	for (int i = 0; i < 4; i++)
		swapcontext(&home, &coroutines[i % 2]);
	action.sa_handler = [](int) { CALL(signals, 0); };
	action.sa_flags = SA_ONSTACK;
	sigaltstack(&stack, nullptr);
	sigaction(SIGUSR1, &action, nullptr);
	CALL(signals, 1);
}

static void *run_thread(void *)
{
	CALL(exits, 0);
	return nullptr;
}

int main()
{
	pid_t parent = getpid();
	pthread_t thread;

	CALL(recurses, 3);
	leave_early();
	switch_stacks();
	CALL(forks, 0);
	if (getpid() != parent)
		_exit(0);
	pthread_create(&thread, nullptr, run_thread, nullptr);
	pthread_join(thread, nullptr);
	for (bounds *call = calls; call < calls + count; call++)
		if (call->name)
			printf("%s %ld %ld\n", call->name, call->least, call->most);
}
