/* The build is slow: this file expands to one function of 1,024 statements. */
#define TWICE(code) code code
#define EIGHT_TIMES(code) TWICE(TWICE(TWICE(code)))
#define STEP seed = table[seed % 251] + (seed >> 3);

/* NOLINTNEXTLINE(readability-function-size): its size is the point. */
unsigned scramble(const unsigned *table, unsigned seed)
{
	TWICE(EIGHT_TIMES(EIGHT_TIMES(EIGHT_TIMES(STEP))))
	return seed;
}
