/* ping_pong ROUNDS [SWITCHES_A_SECOND]: two threads that wake each other, twice in a round. */
#include <pthread.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

static int there[2], back[2];

static double now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static void *answer(void *unused)
{
	for (char ball; read(there[0], &ball, 1) == 1 && write(back[1], &ball, 1) == 1;)
		;
	return unused;
}

int main(int argc, char **argv)
{
	long rounds = atol(argv[1]);
	double round_time = argc > 2 ? 2 / atof(argv[2]) : 0;
	pthread_t other;
	char ball = 0;

	if (pipe(there) || pipe(back) || pthread_create(&other, NULL, answer, NULL))
		return 1;
	for (long i = 0; i < rounds; i++) {
		double due = now() + round_time;

		if (write(there[1], &ball, 1) != 1 || read(back[0], &ball, 1) != 1)
			return 1;
		while (now() < due)
			;
	}
	close(there[1]);
	return pthread_join(other, NULL);
}
