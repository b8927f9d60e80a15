/*
 * Known call paths through each kind of frame. `paths UNITS SCENE...` plays the scenes that it
 * names; test_unwind.py lists the paths. Build it with -fno-optimize-sibling-calls and
 * -fno-builtin.
 */
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <time.h>

#ifdef __clang__
#define FRAME __attribute__((noinline))
#else
#define FRAME __attribute__((noipa))
#endif

static volatile long sink, rounds, lingering, signals_seen;

FRAME void spin(void)
{
	for (long i = 0; i < 10 * rounds; i++)
		sink = i;
}

FRAME long leaf(long value)
{
	for (long i = lingering; i > 0; i--)
		sink = i;
	return value + sink;
}

/* Short, and with registers to save, so that samples fall in its prologue and epilogue. */
FRAME long middle(long a, long b)
{
	return leaf(a) * leaf(b) + a * b;
}

FRAME void calls(void)
{
	for (long i = 0; i < rounds; i++)
		sink = middle(i, i + 1);
	/* Then long enough in the leaf that a sample must fall there. */
	lingering = 5 * rounds;
	sink = middle(0, 0);
	lingering = 0;
}

FRAME void plt(void)
{
	for (long i = 0; i < 4 * rounds; i++)
		sink = labs(i);
}

FRAME void vdso(void)
{
	struct timespec now;

	for (long i = 0; i < rounds; i++)
		clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
}

/* gcc describes this frame with DWARF expressions on x86. */
FRAME void realigned(long size)
{
	_Alignas(64) volatile char aligned[64];
	volatile char varying[size];

	aligned[0] = varying[0] = 1;
	spin();
	sink = aligned[0] + varying[0];
}

FRAME void realign(void)
{
	realigned(sink % 2 + 40);
}

FRAME int compare(const void *a, const void *b)
{
	spin();
	return a < b;
}

FRAME void callback(void)
{
	int pair[2] = { 0 };

	qsort(pair, 2, sizeof(*pair), compare);
}

FRAME void handler(int number)
{
	spin();
	signals_seen = number;
}

FRAME void interrupted(void)
{
	while (!signals_seen)
		;
}

static inline __attribute__((always_inline)) void await_signal(int flags)
{
	struct sigaction action = { .sa_handler = handler, .sa_flags = flags };

	signals_seen = 0;
	/* By CPU time, so that it cannot come while the thread waits to get to interrupted(). */
	sigaction(SIGVTALRM, &action, NULL);
	setitimer(ITIMER_VIRTUAL, &(struct itimerval){ .it_value.tv_usec = 20000 }, NULL);
	interrupted();
}

/* Some kernels lay out the frame differently for a handler that takes a siginfo_t. */
FRAME void signals(void)
{
	await_signal(0);
	await_signal(SA_SIGINFO);
}

FRAME void other_stack(void)
{
	static char room[1 << 16];

	sigaltstack(&(stack_t){ .ss_sp = room, .ss_size = sizeof(room) }, NULL);
	await_signal(SA_ONSTACK);
}

FRAME void *worker(void *unused)
{
	spin();
	return unused;
}

FRAME void thread(void)
{
	pthread_t id;

	if (!pthread_create(&id, NULL, worker, NULL))
		pthread_join(id, NULL);
}

FRAME void recurse(int depth)
{
	volatile char locals[1024];

	locals[0] = 1;
	if (depth > 1)
		recurse(depth - 1);
	else
		spin();
	sink = locals[0];
}

FRAME void deep(void)
{
	recurse(40);
}

/* Builds a frame record and calls its argument. */
#if defined(__x86_64__)
static const unsigned char generated[] = { 0x55, 0x48, 0x89, 0xe5, 0xff, 0xd7, 0x5d, 0xc3 };
#elif defined(__aarch64__)
static const unsigned generated[] = { 0xa9be7bfd, 0x910003fd, 0xd63f0000, 0xa8c27bfd, 0xd65f03c0 };
#else
static const char generated[1];
#endif

FRAME void jit(void)
{
	char *code = mmap(NULL, sizeof(generated), PROT_READ | PROT_WRITE | PROT_EXEC,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	memcpy(code, generated, sizeof(generated));
	__builtin___clear_cache(code, code + sizeof(generated));
	((void (*)(void (*)(void)))code)(spin);
}

#ifdef __x86_64__
/* It has no unwind information, and leaves its caller's frame pointer where it was. */
__asm__(".text; .globl opaque; .type opaque, @function; opaque:"
	"sub $24, %rsp; call spin; add $24, %rsp; ret; .size opaque, . - opaque");
void opaque(void);
/* Its CFA is a word too low, as that of glibc's lazy binding is two words on arm64. */
__asm__(".text; .globl low_cfa; .type low_cfa, @function; low_cfa: .cfi_startproc;"
	".cfi_def_cfa_offset 0; .cfi_offset %rip, 0; sub $8, %rsp; .cfi_def_cfa_offset 8;"
	"call spin; add $8, %rsp; .cfi_def_cfa_offset 0; ret; .cfi_endproc;"
	".size low_cfa, . - low_cfa");
void low_cfa(void);
#else
#define opaque abort
#define low_cfa abort
#endif

FRAME void assembly(void)
{
	opaque();
}

FRAME void trampoline(void)
{
	low_cfa();
}

static const struct {
	const char *name;
	void (*play)(void);
} scenes[] = {
	{ "calls", calls },
	{ "plt", plt },
	{ "vdso", vdso },
	{ "realign", realign },
	{ "callback", callback },
	{ "signals", signals },
	{ "thread", thread },
	{ "deep", deep },
	{ "jit", jit },
	{ "assembly", assembly },
	{ "other_stack", other_stack },
	{ "trampoline", trampoline },
};

int main(int argc, char **argv)
{
	rounds = 100000 * strtol(argv[1], NULL, 10);
	for (int i = 2; i < argc; i++)
		for (size_t j = 0; j < sizeof(scenes) / sizeof(*scenes); j++)
			if (!strcmp(argv[i], scenes[j].name))
				scenes[j].play();
	return 0;
}
