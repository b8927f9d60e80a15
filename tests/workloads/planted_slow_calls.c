/*
 * A server whose `handle_request` takes about 0.1 ms, but for one call in a hundred.
 *   planted_slow_calls CAUSE [CALLS [MS [PERIOD]]]
 * It makes 400 calls, and slows the middle one of each PERIOD (100) by about MS (40). CAUSE is
 *   lock     `lookup_index` waits for a mutex, whose holder computes in `rebuild_index`
 *   disk     `flush_journal` waits for fdatasync, on a nameless file in "."
 *   compute  `recompute_totals` computes
 *   starved  three threads in `scrub` share the CPU on which `encode_reply` computes
 *   faults   `fill_buffer` touches new pages
 *   sleep    `back_off` sleeps
 *   none     no call is slow
 * At the end it prints "calls N", then "call index=I slow=0|1 began=MS elapsed=MS" for each call,
 * then a stopwatch named "cause" for each slow one. The cause's time is its `elapsed`; for
 * `starved` its `queued`; for `compute` and `faults` its `cpu`. On a busy machine `elapsed`
 * includes `queued`. For `lock`, "holder" is the holder's own stopwatch. For `faults`, "faults N"
 * is their number in all.
 */
#include "planted.h"
#include <sched.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>

enum cause {
	LOCK,
	DISK,
	COMPUTE,
	STARVED,
	FAULTS,
	SLEEP,
	NONE
};

enum {
	SCRUBBERS = 3,
	BYTES_PER_MS = 1 << 19, /* of new pages, and of a journal: roughly */
};

struct call {
	double began, elapsed;
	bool is_slow;
	struct stopwatch cause, holder;
};

static enum cause cause;
static double slow_ms = 40;
static pthread_mutex_t index_lock = PTHREAD_MUTEX_INITIALIZER;
static sem_t wanted, begun;
static struct call *_Atomic slow_call; /* the one under way */
static char *buffer;
static size_t buffer_size;
static long faults;
static int journal;

INLINE void spin(unsigned turns)
{
	volatile unsigned hash = 1;

	for (unsigned i = 0; i < turns; i++)
		hash = hash * 31 + i;
}

SEPARATE void parse_request(void)
{
	spin(100000);
}

SEPARATE void rebuild_index(struct stopwatch *total)
{
	struct stopwatch start = read_clocks();

	compute_for(slow_ms);
	add_since(total, start);
}

static void *run_indexer(void *unused)
{
	while (!sem_wait(&wanted)) {
		pthread_mutex_lock(&index_lock);
		sem_post(&begun);
		usleep(1000); /* lets the request reach the lock, if it shares this CPU */
		rebuild_index(&slow_call->holder);
		pthread_mutex_unlock(&index_lock);
	}
	return unused;
}

SEPARATE int lookup_index(void)
{
	pthread_mutex_lock(&index_lock);
	return !pthread_mutex_unlock(&index_lock);
}

SEPARATE void flush_journal(void)
{
	if (fdatasync(journal))
		err(1, "fdatasync");
}

SEPARATE void recompute_totals(void)
{
	compute_for(slow_ms);
}

static void *scrub(void *unused)
{
	while (!sem_wait(&wanted))
		while (slow_call)
			spin(10000);
	return unused;
}

/* The same work in every call, which others then stretch. */
SEPARATE void encode_reply(bool is_starved)
{
	double end = now_ms() + slow_ms;

	for (int i = 0; is_starved && i < SCRUBBERS; i++)
		sem_post(&wanted);
	spin(100000);
	while (is_starved && now_ms() < end)
		sched_yield();
}

SEPARATE void fill_buffer(void)
{
	for (size_t at = 0; at < buffer_size; at += 4096)
		((volatile char *)buffer)[at] = 1;
}

SEPARATE int back_off(void)
{
	return !usleep(slow_ms * 1000);
}

SEPARATE int handle_request(struct call *call)
{
	struct stopwatch start = { 0 };

	parse_request();
	if (call->is_slow)
		start = read_clocks();
	lookup_index();
	if (call->is_slow && cause == DISK)
		flush_journal();
	if (call->is_slow && cause == COMPUTE)
		recompute_totals();
	if (call->is_slow && cause == FAULTS)
		fill_buffer();
	if (call->is_slow && cause == SLEEP)
		back_off();
	if (cause == STARVED)
		encode_reply(call->is_slow);
	if (call->is_slow)
		add_since(&call->cause, start);
	return 0;
}

static long faults_so_far(void)
{
	struct rusage usage;

	getrusage(RUSAGE_THREAD, &usage);
	return usage.ru_minflt;
}

static void set_up(void)
{
	cpu_set_t one;
	char name[] = "journal.XXXXXX";

	buffer_size = slow_ms * BYTES_PER_MS;
	buffer =
		mmap(NULL, buffer_size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (buffer == MAP_FAILED)
		err(1, "mmap");
	madvise(buffer, buffer_size, MADV_NOHUGEPAGE);
	if (cause == LOCK)
		start_thread(run_indexer, NULL);
	if (cause == DISK && ((journal = mkstemp(name)) < 0 || unlink(name)))
		err(1, "%s", name);
	if (cause != STARVED)
		return;
	CPU_ZERO(&one);
	CPU_SET(sched_getcpu(), &one);
	if (sched_setaffinity(0, sizeof(one), &one))
		err(1, "sched_setaffinity");
	for (int i = 0; i < SCRUBBERS; i++)
		start_thread(scrub, NULL);
}

/* Outside the call, so that the call holds the cause alone. */
static void plant_cause(struct call *call)
{
	slow_call = call;
	if (cause == LOCK) {
		sem_post(&wanted);
		sem_wait(&begun);
	}
	if (cause == DISK && pwrite(journal, buffer, buffer_size, 0) < 0)
		err(1, "pwrite");
	if (cause == FAULTS)
		madvise(buffer, buffer_size, MADV_DONTNEED);
	faults -= faults_so_far();
}

static void print_calls(const struct call *calls, int count)
{
	printf("calls %d\n", count);
	for (int i = 0; i < count; i++)
		printf("call index=%d slow=%d began=%.3f elapsed=%.3f\n", i, calls[i].is_slow,
		       calls[i].began, calls[i].elapsed);
	for (int i = 0; i < count; i++) {
		if (calls[i].is_slow)
			print_stopwatch("cause", calls[i].cause);
		if (calls[i].holder.tid)
			print_stopwatch("holder", calls[i].holder);
	}
	if (cause == FAULTS)
		printf("faults %ld\n", faults);
}

int main(int word_count, char **words)
{
	static const char *const names[] = { "lock",   "disk",	"compute", "starved",
					     "faults", "sleep", "none" };
	static struct call *calls;
	int count = word_count > 2 ? atoi(words[2]) : 400;
	int period = word_count > 4 ? atoi(words[4]) : 100;

	while (word_count > 1 && cause <= NONE && strcmp(words[1], names[cause]))
		cause++;
	if (word_count < 2 || cause > NONE || count < 1 || period < 1)
		errx(2, "usage: CAUSE [CALLS [MS [PERIOD]]]");
	if (word_count > 3)
		slow_ms = atof(words[3]);
	if (!(calls = calloc(count, sizeof(*calls))))
		err(1, "calloc");
	sem_init(&wanted, 0, 0);
	sem_init(&begun, 0, 0);
	start_idle_threads();
	set_up();
	for (int i = 0; i < count; i++) {
		struct call *call = &calls[i];

		call->is_slow = cause != NONE && i % period == period / 2;
		if (call->is_slow)
			plant_cause(call);
		call->began = now_ms();
		handle_request(call);
		call->elapsed = now_ms() - call->began;
		slow_call = NULL;
		if (call->is_slow)
			faults += faults_so_far();
		usleep(300); /* until the next request */
	}
	print_calls(calls, count);
	return 0;
}
