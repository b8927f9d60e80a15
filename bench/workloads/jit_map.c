/*
 * Acts as a JIT compiler that has made many functions, and runs some of them.
 * jit_map LINES apart|overlapping writes the perf map, and prints its path.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
	FUNCTION_SIZE = 64,
	FUNCTIONS_RUN = 2000,
	TURNS = 400000
};

/* Needs nothing outside itself, so it can be copied. */
__attribute__((noinline, aligned(FUNCTION_SIZE))) static void spin(long turns)
{
	while (turns--)
		__asm__ volatile("");
}

int main(int argc, char **argv)
{
	if (argc != 3)
		return 2;

	long lines = atol(argv[1]);
	int overlaps = !strcmp(argv[2], "overlapping");
	char path[64], *code = mmap(NULL, lines * FUNCTION_SIZE, PROT_READ | PROT_WRITE | PROT_EXEC,
				    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	snprintf(path, sizeof(path), "/tmp/perf-%d.map", getpid());

	FILE *map = fopen(path, "w");

	if (!map || code == MAP_FAILED)
		return 1;
	for (long i = 0; i < lines; i++)
		fprintf(map, "%lx %lx JS:*function_%ld app.js:%ld\n",
			(long)code + FUNCTION_SIZE * (overlaps ? random() % lines : i),
			FUNCTION_SIZE * (overlaps ? 1 + random() % 16 : 1), i, i % 5000);
	fclose(map);
	for (long i = 0; i < FUNCTIONS_RUN; i++) {
		char *copy = memcpy(code + lines / FUNCTIONS_RUN * i * FUNCTION_SIZE, (void *)spin,
				    FUNCTION_SIZE);

		__builtin___clear_cache(copy, copy + FUNCTION_SIZE);
		((void (*)(long))copy)(TURNS);
	}
	puts(path);
	return 0;
}
