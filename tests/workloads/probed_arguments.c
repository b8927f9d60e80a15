/* Calls with known arguments, for `dwell probe`. Tests find lines by their comments. */
#include <stdio.h>

#ifdef __clang__
#define KEPT __attribute__((noinline))
#else
#define KEPT __attribute__((noipa))
#endif

volatile long total;
int level = 77;

/* What <sys/sdt.h> emits, with a semaphore, so that the test needs no SystemTap. */
#define MARK(name, arguments, ...)                                                                 \
	__asm__ volatile("990: nop\n"                                                              \
			 ".pushsection .note.stapsdt,\"\",\"note\"\n"                              \
			 ".balign 4\n"                                                             \
			 ".4byte 992f-991f, 994f-993f, 3\n"                                        \
			 "991: .asciz \"stapsdt\"\n"                                               \
			 "992: .balign 4\n"                                                        \
			 "993: .8byte 990b, 0, watchers\n"                                         \
			 ".asciz \"shop\", \"" name "\", \"" arguments "\"\n"                      \
			 "994: .balign 4\n"                                                        \
			 ".popsection" ::__VA_ARGS__)

__attribute__((section(".probes"), used)) volatile unsigned short watchers;

KEPT static void note(long value)
{
	total += value;
}

KEPT long many(int a, unsigned char b, short c, long d, const char *text, unsigned f, int g, long h)
{
	note(a + b + c);
	note(d + text[0]); /* second */
	note(f + g + h);
	return a - d;
}

KEPT void spin(int turns)
{
	do
		note(turns);
	while (--turns);
}

KEPT void aligned(int count, double ratio)
{
	_Alignas(64) volatile char room[64] = { 1 };

	note(room[0] + (long)ratio);
	note(count); /* realigned */
}

static inline __attribute__((always_inline)) void folded(long amount)
{
	note(amount); /* inlined */
}

KEPT void twice(long first, long second)
{
	folded(first);
	folded(second);
}

int main(int argc, char **argv)
{
	volatile int stored = -41;

	many(-1, 200, -3, 4000000000, "hello", 6, -7, 8);
	spin(3);
	aligned(12, 0.5);
	twice(21, 22);
	if (watchers)
		MARK("sale", "-4@%0 8@%1 -4@%2 -4@%3", "r"(-argc), "r"(99L), "m"(stored), "n"(5));
	return 0;
}
