#include "base/threads.h"

#include <sched.h>
#include <signal.h>

#include "base/memory.h"

struct thread_launch {
	void *(*run)(void *);
	void *argument;
	cpu_set_t cpus; /* that it may use */
};

static void *run_on_any_cpu(void *handed)
{
	struct thread_launch start = *(struct thread_launch *)handed;

	free(handed);
	sched_setaffinity(0, sizeof(start.cpus), &start.cpus);
	return start.run(start.argument);
}

/* Left to itself, a kernel may keep a new thread beside its parent for as long as a job takes. */
static bool start_on_another_cpu(pthread_t *thread, void *(*run)(void *), void *argument)
{
	struct thread_launch *start = xmalloc(sizeof(*start));
	pthread_attr_t attributes;

	*start = (struct thread_launch){ run, argument };
	sched_getaffinity(0, sizeof(start->cpus), &start->cpus);

	cpu_set_t others = start->cpus;

	CPU_CLR((size_t)sched_getcpu(), &others);
	pthread_attr_init(&attributes);

	bool has_started = CPU_COUNT(&others) &&
			   !pthread_attr_setaffinity_np(&attributes, sizeof(others), &others) &&
			   !pthread_create(thread, &attributes, run_on_any_cpu, start);

	pthread_attr_destroy(&attributes);
	if (!has_started)
		free(start);
	return has_started;
}

bool thread_start(pthread_t *thread, void *(*run)(void *), void *argument)
{
	static const int faults[] = { SIGBUS, SIGFPE, SIGILL, SIGSEGV, SIGSYS, SIGTRAP };
	sigset_t blocked, before;

	sigfillset(&blocked);
	for (size_t i = 0; i < ARRAY_SIZE(faults); i++)
		sigdelset(&blocked, faults[i]);
	pthread_sigmask(SIG_BLOCK, &blocked, &before);

	bool has_started = start_on_another_cpu(thread, run, argument) ||
			   !pthread_create(thread, NULL, run, argument);

	pthread_sigmask(SIG_SETMASK, &before, NULL);
	return has_started;
}
