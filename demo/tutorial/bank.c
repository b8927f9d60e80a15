/* It hangs: two threads take two mutexes in opposite orders. */
#include <pthread.h>

static pthread_mutex_t accounts_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_mutex_t ledger_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_barrier_t both_hold_one;

static void *post_payment(void *unused)
{
	pthread_mutex_lock(&accounts_lock);
	pthread_barrier_wait(&both_hold_one);
	pthread_mutex_lock(&ledger_lock);
	return unused;
}

static void *audit_books(void *unused)
{
	pthread_mutex_lock(&ledger_lock);
	pthread_barrier_wait(&both_hold_one);
	pthread_mutex_lock(&accounts_lock);
	return unused;
}

int main(void)
{
	pthread_t payments, auditor;

	pthread_barrier_init(&both_hold_one, NULL, 2);
	pthread_create(&payments, NULL, post_payment, NULL);
	pthread_create(&auditor, NULL, audit_books, NULL);
	pthread_join(payments, NULL);
	return 0;
}
