/* The program that the table of callers names: computes for argv[1] seconds, or for 0.2. */
#include <stdlib.h>
#include <time.h>

static volatile unsigned long sink;

static __attribute__((noinline)) void leaf_a(void)
{
	for (int i = 0; i < 1000000; i++)
		sink += i;
}

int main(int argc, char **argv)
{
	double seconds = argc > 1 ? strtod(argv[1], NULL) : 0.2;

	while ((double)clock() < seconds * CLOCKS_PER_SEC)
		leaf_a();
	return 0;
}
