/*
 * Calls `handle_request` for each line that it reads, and prints "BEGAN ENDED" in nanoseconds.
 *   s MS   sleeps      c MS   computes      b 0   says so, and blocks until the next line
 *   m MS   sleeps, having entered on the last CPU, and returns on the first
 *   f N    makes N calls that do nothing
 */
#include "planted.h"
#include <sched.h>

static cpu_set_t allowed;

static void move_to_end(int first, int step)
{
	cpu_set_t one;

	while (!CPU_ISSET(first, &allowed))
		first += step;
	CPU_ZERO(&one);
	CPU_SET(first, &one);
	sched_setaffinity(0, sizeof(one), &one);
}

SEPARATE int handle_request(char kind, int ms)
{
	if (kind == 'm')
		move_to_end(0, 1);
	if (kind == 's' || kind == 'm')
		usleep(ms * 1000);
	if (kind == 'c')
		compute_for(ms);
	return kind == 'b' && puts("blocked") && scanf(" %*s") == EOF;
}

int main(void)
{
	char kind;

	sched_getaffinity(0, sizeof(allowed), &allowed);
	setlinebuf(stdout);
	puts("ready");
	for (int number; scanf(" %c %d", &kind, &number) == 2;) {
		if (kind == 'm')
			move_to_end(CPU_SETSIZE - 1, -1);

		double began = now_ms();

		for (int i = 0; i < (kind == 'f' ? number : 1); i++)
			handle_request(kind, number);
		printf("%.0f %.0f\n", began * 1e6, now_ms() * 1e6);
	}
	return 0;
}
