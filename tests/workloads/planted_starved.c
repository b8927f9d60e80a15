/*
 * A starved CPU: the process is bound to one, where `encode_frames` needs 0.1 s, and four threads
 * that nobody waits for compete with it.
 */
#include "planted.h"
#include <sched.h>

static void *scrub(void *unused)
{
	for (;;)
		compute_for(10);
	return unused;
}

SEPARATE void encode_frames(void)
{
	struct stopwatch total = { 0 }, start = read_clocks();

	compute_for(100);
	add_since(&total, start);
	print_stopwatch("encode_frames", total);
}

int main(void)
{
	struct stopwatch total = { 0 }, birth = read_clocks();
	cpu_set_t one;

	CPU_ZERO(&one);
	CPU_SET(sched_getcpu(), &one);
	if (sched_setaffinity(0, sizeof(one), &one))
		err(1, "sched_setaffinity");
	start_idle_threads();
	for (int i = 0; i < 4; i++)
		start_thread(scrub, NULL);
	encode_frames();
	add_since(&total, birth);
	print_stopwatch("main", total);
	return 0;
}
