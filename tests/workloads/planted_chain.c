/*
 * A chain of three threads: main asks a cache, which asks a store, which sleeps in `throttle` to
 * keep to a rate limit. Five requests take half a second.
 */
#include "planted.h"
#include <stdbool.h>

struct mailbox {
	pthread_mutex_t lock;
	pthread_cond_t asked, answered;
	bool is_pending;
	int value;
};

#define MAILBOX                                                                                    \
	{                                                                                          \
		PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER, PTHREAD_COND_INITIALIZER      \
	}

static struct mailbox cache = MAILBOX, store = MAILBOX;
static struct stopwatch throttled;

SEPARATE int ask(struct mailbox *box, int key)
{
	pthread_mutex_lock(&box->lock);
	box->value = key;
	box->is_pending = true;
	pthread_cond_signal(&box->asked);
	while (box->is_pending)
		pthread_cond_wait(&box->answered, &box->lock);
	int value = box->value;
	pthread_mutex_unlock(&box->lock);
	return value;
}

SEPARATE int next_question(struct mailbox *box)
{
	pthread_mutex_lock(&box->lock);
	while (!box->is_pending)
		pthread_cond_wait(&box->asked, &box->lock);
	int key = box->value;
	pthread_mutex_unlock(&box->lock);
	return key;
}

SEPARATE void answer(struct mailbox *box, int value)
{
	pthread_mutex_lock(&box->lock);
	box->value = value;
	box->is_pending = false;
	pthread_cond_signal(&box->answered);
	pthread_mutex_unlock(&box->lock);
}

SEPARATE void throttle(void)
{
	struct stopwatch start = read_clocks();

	usleep(100000);
	add_since(&throttled, start);
}

static void *run_store(void *unused)
{
	for (;;) {
		int key = next_question(&store);

		throttle();
		answer(&store, key * key);
	}
	return unused;
}

static void *run_cache(void *unused)
{
	for (;;) {
		int key = next_question(&cache);

		compute_for(2);
		answer(&cache, ask(&store, key));
	}
	return unused;
}

int main(void)
{
	int sum = 0;

	start_idle_threads();
	start_thread(run_store, NULL);
	start_thread(run_cache, NULL);
	for (int key = 0; key < 5; key++) {
		sum += ask(&cache, key);
		compute_for(2);
	}
	print_stopwatch("throttle", throttled);
	return sum != 30;
}
