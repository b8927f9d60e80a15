/* Functions of each shape that --calls must find the ways out of. Build it with twin.c. */
#include <stdio.h>
#include <stdlib.h>

#define APART __attribute__((noipa))
#define MARKER(provider, name, semaphore)                                                          \
	__asm__ volatile("990: nop\n"                                                              \
			 ".pushsection .note.stapsdt,\"\",\"note\"\n.balign 4\n"                   \
			 ".4byte 8, 994f-993f, 3\n.asciz \"stapsdt\"\n"                            \
			 "993: .8byte 990b, 0, " semaphore "\n"                                    \
			 ".asciz \"" provider "\", \"" name "\", \"\"\n"                           \
			 "994: .balign 4\n.popsection\n")

volatile int sink;
unsigned short job_semaphore = 1;

APART __attribute__((cold)) void complain(void)
{
	sink++;
}

APART int leaf(int value)
{
	return value * sink;
}

APART int only_jumps(int value)
{
	return leaf(value);
}

APART int ends_in_library(const char *text)
{
	sink++;
	return puts(text);
}

APART void ends_in_free(void *memory)
{
	sink++;
	free(memory);
}

__attribute__((weak)) int defined_nowhere(void);

APART int ends_in_unknown(void)
{
	sink++;
	return defined_nowhere();
}

APART int ends_in_pointer(int (*next)(int))
{
	return next(sink);
}

APART int has_cold_part(int value)
{
	if (value == 77) {
		complain();
		complain();
		return sink;
	}
	return leaf(value) + 1;
}

APART int has_switch(int value)
{
	switch (value) {
#define CASE(number)                                                                               \
	case number:                                                                               \
		return sink * (number + 3) + (sink >> number);
		CASE(0)
		CASE(1)
		CASE(2)
		CASE(3) CASE(4) CASE(5) CASE(6) CASE(7) CASE(8) CASE(9) CASE(10) CASE(11) CASE(12)
	}
	return 0;
}

static inline __attribute__((always_inline)) int always_inside(int value)
{
	return value + sink;
}

__attribute__((always_inline)) inline int sometimes_inside(int value)
{
	return value - sink;
}
extern int sometimes_inside(int value);

static __attribute__((noinline)) int cloned(int value, int unused)
{
	return value * sink + unused;
}

static APART int twin(void)
{
	return sink + 1;
}

APART void marked(int value)
{
	MARKER("shop", "job__start", "job_semaphore");
	if (value) {
		MARKER("shop", "job__done", "0");
		return;
	}
	sink++;
	MARKER("shop", "job__done", "0");
	sink++;
}

#ifdef __x86_64__
#define ASSEMBLY(name, code)                                                                       \
	__asm__(".text\n.globl " name "\n.type " name ",@function\n" name ":\n" code "\n"          \
		".size " name ",.-" name)
ASSEMBLY("loops", "dec %edi; jnz loops; ret");
ASSEMBLY("is_empty", "ret");
ASSEMBLY("starts_locked", "lock incl (%rdi); mov %esi,%eax; ret");
ASSEMBLY("pushes_late", "endbr64; mov %edi,%eax; push %rbx; pop %rbx; ret");
ASSEMBLY("maybe_leaves", "test %edi,%edi; jne defined_nowhere@plt; ret");
ASSEMBLY("holds_table", "lea 1f(%rip),%rax; ret; 1: .byte 0xc3,0xc3");
ASSEMBLY("hides_code", "nop; jmp 1f+1; 1: mov $0xc3c3c3c3,%eax; ret");
ASSEMBLY("runs_on", "inc %edi");
ASSEMBLY("is_run_into", "mov %edi,%eax; ret");
#endif

int main(int count, char **words)
{
	if (count > 1) {
		puts("ready");
		fflush(stdout);
		getchar();
	}
	return always_inside(count) + sometimes_inside(count) + cloned(count, 3) + twin();
}
