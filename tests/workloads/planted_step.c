/* A step of planted_build.mk: `planted_step FILE MS` computes for that long. */
#include "planted.h"

SEPARATE void optimize_function(const char *file, double ms)
{
	struct stopwatch total = { 0 }, start = read_clocks();

	compute_for(ms);
	add_since(&total, start);
	print_stopwatch(file, total);
}

int main(int count, char **words)
{
	if (count != 3)
		errx(2, "usage: planted_step FILE MS");
	optimize_function(words[1], atof(words[2]));
	return 0;
}
