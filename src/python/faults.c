#include "python/faults.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/memory.h"

static struct sigaction handler_before;
static size_t watch_count;
/* NULL in a thread that is not dwell's. With the default model, reading it could allocate. */
static _Thread_local struct mapped_fault *thread_fault __attribute__((tls_model("initial-exec")));

struct start {
	void *(*run)(void *);
	void *argument;
	struct mapped_fault *fault;
};

static void *begin(void *handed)
{
	struct start start = *(struct start *)handed;

	free(handed);
	thread_fault = start.fault;
	return start.run(start.argument);
}

/* The linker's --wrap sends the library's calls here, so that its threads inherit the watch. */
typeof(pthread_create) create_plain_thread __asm__("__real_pthread_create");
typeof(pthread_create) create_watched_thread __asm__("__wrap_pthread_create");

int create_watched_thread(pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *),
			  void *argument)
{
	struct start *start =
		xmemdup(&(struct start){ run, argument, thread_fault }, sizeof(*start));
	int failure = create_plain_thread(thread, attributes, begin, start);

	if (failure)
		free(start);
	return failure;
}

static bool put_zeros_at(const void *address)
{
	size_t size = (size_t)getpagesize();

	return mmap((void *)((uintptr_t)address & ~(size - 1)), size, PROT_READ | PROT_WRITE,
		    MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) != MAP_FAILED;
}

static void on_bus_error(int number, siginfo_t *info, void *context)
{
	int saved_errno = errno;
	bool is_ours = thread_fault && info->si_code == BUS_ADRERR;

	if (is_ours)
		mapped_fault_note(thread_fault, info->si_addr);
	if (!is_ours || !put_zeros_at(info->si_addr)) {
		sigaction(number, &handler_before, NULL);
		/* The handler before may hand the signal back. */
		handler_before = (struct sigaction){ .sa_handler = SIG_DFL };
		raise(number);
	}
	errno = saved_errno;
}

struct mapped_fault *faults_watch(struct mapped_fault *fault)
{
	const struct sigaction ours = { .sa_sigaction = on_bus_error, .sa_flags = SA_SIGINFO };
	struct mapped_fault *outer = thread_fault;

	if (!watch_count++)
		sigaction(SIGBUS, &ours, &handler_before);
	thread_fault = fault;
	return outer;
}

void faults_unwatch(struct mapped_fault *outer)
{
	struct sigaction now;

	thread_fault = outer;
	/* The program may have set a handler of its own meanwhile. */
	if (!--watch_count && !sigaction(SIGBUS, NULL, &now) && now.sa_sigaction == on_bus_error)
		sigaction(SIGBUS, &handler_before, NULL);
}
