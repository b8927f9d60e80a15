/*
 * A deadlock: `post_payment` and `audit_books` take two mutexes in opposite orders. A third thread
 * queues behind them, and main waits to join. Each of the three prints a line as it goes for the
 * lock that it will never get. It never ends, unless `planted_deadlock SECONDS` sets an alarm.
 */
#include "planted.h"
#include <sys/prctl.h>

static pthread_mutex_t accounts_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_mutex_t ledger_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_barrier_t both_are_held;
static long balance, entries;

static void meet_and_announce(const char *name)
{
	struct stopwatch moment = { 0 };

	pthread_barrier_wait(&both_are_held);
	add_since(&moment, read_clocks());
	print_stopwatch(name, moment);
}

static void *post_payment(void *unused)
{
	pthread_mutex_lock(&accounts_lock);
	balance += 10;
	meet_and_announce("post_payment");
	pthread_mutex_lock(&ledger_lock);
	entries++;
	pthread_mutex_unlock(&ledger_lock);
	pthread_mutex_unlock(&accounts_lock);
	return unused;
}

static void *audit_books(void *unused)
{
	pthread_mutex_lock(&ledger_lock);
	meet_and_announce("audit_books");
	pthread_mutex_lock(&accounts_lock);
	if (balance != entries * 10)
		warnx("the books do not balance");
	pthread_mutex_unlock(&accounts_lock);
	pthread_mutex_unlock(&ledger_lock);
	return unused;
}

static void *show_balance(void *unused)
{
	meet_and_announce("show_balance");
	pthread_mutex_lock(&accounts_lock);
	printf("%ld\n", balance);
	pthread_mutex_unlock(&accounts_lock);
	return unused;
}

int main(int count, char **words)
{
	prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY); /* for where Yama restricts it */
	if (count > 1)
		alarm(atoi(words[1]));
	pthread_barrier_init(&both_are_held, NULL, 3);
	start_idle_threads();
	pthread_t threads[] = { start_thread(post_payment, NULL), start_thread(audit_books, NULL),
				start_thread(show_balance, NULL) };
	for (int i = 0; i < 3; i++)
		pthread_join(threads[i], NULL);
	return 0;
}
