/*
 * Calls `timed` in the ways that a probe must survive, and prints "calls N" for how often.
 *   clock        each call sleeps; prints "call INNER OUTER", its nanoseconds from each side
 *   threads      four threads call it
 *   throw        every other call ends in an exception
 *   forks        three generations call it, each after its children have ended
 *   library FILE loads FILE, and calls its `timed_in_library`
 *   markers      passes two USDT markers seven times, if they are watched
 *   loop N       N calls that do nothing; prints "each NS" of CPU time
 *   stepped N    likewise, of `timed_stepped`
 *   serve        for each line of input: a new thread makes ten calls, then "trapped 0|1"
 */
#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <dlfcn.h>
#include <sched.h>
#include <string>
#include <sys/mman.h>
#include <sys/wait.h>
#include <thread>
#include <unistd.h>
#include <vector>

#define KEPT extern "C" __attribute__((noipa))

/* A USDT marker with no arguments, and the semaphore `watchers`. */
#define MARKER(name)                                                                               \
	asm volatile("1: nop; .pushsection .note.stapsdt, \"\", \"note\"; .balign 4; .4byte 8, "   \
		     "3f - 2f, 3;"                                                                 \
		     ".asciz \"stapsdt\"; 2: .8byte 1b, 0, watchers; .asciz \"game\", \"" name     \
		     "\", \"\"; 3: .balign 4; .popsection")

__attribute__((section(".probes"), used)) volatile unsigned short watchers;

enum action {
	NOTHING,
	SLEEP,
	THROW
};

static std::atomic<long> *calls; /* shared with children */

static long now(clockid_t clock = CLOCK_MONOTONIC)
{
	timespec time;

	clock_gettime(clock, &time);
	return time.tv_sec * 1000000000 + time.tv_nsec;
}

KEPT long inner(action what)
{
	if (what == NOTHING)
		return 0;
	if (what == THROW)
		throw 1;

	long start = now();

	usleep(1000);
	return now() - start;
}

/* It saves a register first, as most functions do. */
KEPT long timed(action what)
{
	return inner(what) + what;
}

/* The kernel can emulate none of its instructions. */
KEPT long timed_stepped(long number)
{
	return number + 1;
}

KEPT void call_often(long count)
{
	for (long i = 0; i < count; i++)
		timed(NOTHING);
	*calls += count;
}

KEPT void call_slowly()
{
	for (; *calls < 20; ++*calls) {
		long start = now(), inside = timed(SLEEP) - SLEEP;

		printf("call %ld %ld\n", inside, now() - start);
	}
}

static void throw_through()
{
	int caught = 0;

	for (; *calls < 20; ++*calls) {
		try {
			timed(*calls % 2 ? THROW : NOTHING);
		} catch (int) {
			caught++;
		}
	}
	printf("caught %d\n", caught);
}

/* Relatives that switch to each other on one CPU may trade their perf events. */
static void fork_family(int generations)
{
	for (int i = 0; i < 3 && generations; i++) {
		pid_t child = fork();

		if (!child) {
			fork_family(generations - 1);
			_exit(0);
		}
		waitpid(child, nullptr, 0);
		call_often(5);
	}
	call_often(5);
}

static void serve()
{
	const int first_word = *(const volatile int *)timed;

	puts("ready");
	for (char line[16]; !fflush(stdout) && fgets(line, sizeof(line), stdin);) {
		std::thread(call_often, 10).join();
		printf("trapped %d\n", *(const volatile int *)timed != first_word);
	}
}

int main(int count, char **words)
{
	std::string mode = words[1];

	calls = (std::atomic<long> *)mmap(nullptr, sizeof(*calls), PROT_READ | PROT_WRITE,
					  MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	if (mode == "clock") {
		call_slowly();
	} else if (mode == "threads") {
		std::vector<std::thread> threads;

		for (int i = 0; i < 4; i++)
			threads.emplace_back(call_often, 50);
		for (auto &thread : threads)
			thread.join();
	} else if (mode == "throw") {
		throw_through();
	} else if (mode == "forks") {
		cpu_set_t one;

		CPU_ZERO(&one);
		CPU_SET(sched_getcpu(), &one);
		sched_setaffinity(0, sizeof(one), &one);
		fork_family(3);
	} else if (mode == "markers") {
		for (; watchers && *calls < 7; ++*calls) {
			MARKER("turn__start");
			MARKER("turn__done");
		}
	} else if (mode == "library") {
		auto function = (void (*)())dlsym(dlopen(words[2], RTLD_NOW), "timed_in_library");

		for (; *calls < 20; ++*calls)
			function();
	} else if (mode == "loop" || mode == "stepped") {
		long start = now(CLOCK_THREAD_CPUTIME_ID);

		if (mode == "loop")
			call_often(atol(words[2]));
		for (long most = atol(words[2]); *calls < most;)
			*calls = timed_stepped(*calls);
		printf("each %ld\n", (now(CLOCK_THREAD_CPUTIME_ID) - start) / *calls);
	} else {
		serve();
	}
	printf("calls %ld\n", calls->load());
}
