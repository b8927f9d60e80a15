/*
 * Code with no unwind tables, and stacks that start or go on elsewhere. Each scene makes one page
 * fault in touch(), or in assembly of its own, so that recording every fault samples it for sure.
 */
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>
#ifdef __GLIBC__
#include <ucontext.h>
#endif

#define FRAME __attribute__((noipa))
#define FUNCTION(name, code)                                                                       \
	__asm__(".text; .globl " #name "; .type " #name ", @function;" #name ":" code              \
		"; .size " #name ", . - " #name);                                                  \
	void name(char *page)

FRAME static char *new_page(void)
{
	return mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

FRAME void touch(void)
{
	*(volatile char *)new_page() = 1;
}

#ifdef __x86_64__
FUNCTION(leaf, "movb $1, (%rdi); ret");
/* It uses the frame pointer as any other register. */
FUNCTION(pusher, "push %rbp; push %rbx; sub $40, %rsp; xor %ebp, %ebp; call touch;"
		 "add $40, %rsp; pop %rbx; pop %rbp; ret");
FUNCTION(aligner, "mov %rsp, %rax; sub $200, %rsp; and $-64, %rsp; mov %rax, 16(%rsp);"
		  "movb $1, (%rdi); mov 16(%rsp), %rsp; ret");
FUNCTION(low_word,
	 ".cfi_startproc; mov %rsp, -8(%rsp); .cfi_escape 0x0f, 5, 0x77, 0x78, 6, 0x23, 8;"
	 "movb $1, (%rdi); ret; .cfi_endproc");
/* Only the word below the stack pointer leads to its caller. */
FUNCTION(red_zone, ".cfi_startproc; mov %rsp, %rax; sub $64, %rsp; and $-32, %rsp;"
		   "mov %rax, -8(%rsp); .cfi_escape 0x0f, 5, 0x77, 0x78, 6, 0x23, 8;"
		   "movb $1, (%rdi); mov -8(%rsp), %rsp; ret; .cfi_endproc");

FRAME void assembly(void)
{
	void (*volatile pointer)(char *) = leaf;

	pointer(new_page());
	pusher(NULL);
	aligner(new_page());
	low_word(new_page());
}

FRAME void below(void)
{
	red_zone(new_page());
}
#endif

#ifdef __GLIBC__
FRAME void coroutine(void)
{
	touch();
}

FRAME void context(void)
{
	ucontext_t outer, inner;

	getcontext(&inner);
	inner.uc_stack = (stack_t){ .ss_sp = calloc(1, 1 << 16), .ss_size = 1 << 15 };
	inner.uc_link = &outer;
	makecontext(&inner, coroutine, 0);
	swapcontext(&outer, &inner);
}
#endif

FRAME void *worker(void *unused)
{
	touch();
	return NULL;
}

FRAME void thread(void)
{
	pthread_t other;

	pthread_create(&other, NULL, worker, NULL);
	pthread_join(other, NULL);
}

FRAME void handler(int number)
{
	touch();
}

/* In a 32-bit process, the signal comes in the vDSO and its handler returns there. */
FRAME void signals(void)
{
	sigaction(SIGUSR1, &(struct sigaction){ .sa_handler = handler }, NULL);
	kill(getpid(), SIGUSR1);
}

FRAME void rt_signals(void)
{
	sigaction(SIGUSR1, &(struct sigaction){ .sa_handler = handler, .sa_flags = SA_SIGINFO },
		  NULL);
	kill(getpid(), SIGUSR1);
}

FRAME void timer(void)
{
	clock_gettime(CLOCK_MONOTONIC_COARSE, (struct timespec *)new_page());
}

__attribute__((destructor)) FRAME void tear_down(void)
{
	touch();
}

#define PLAY(scene)                                                                                \
	if (!strcmp(*word, #scene))                                                                \
	scene()

int main(int count, char **words)
{
	for (char **word = words + 1; *word; word++) {
		PLAY(touch);
		PLAY(thread);
		PLAY(signals);
		PLAY(rt_signals);
		PLAY(timer);
#ifdef __GLIBC__
		PLAY(context);
#endif
#ifdef __x86_64__
		PLAY(assembly);
		PLAY(below);
#endif
	}
	return 0;
}
