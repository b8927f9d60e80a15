/*
 * Sleeps once for 300 ms on one path and a hundred times for 1 ms on another, so that ranking by
 * count and ranking by time disagree. It has no C library, and so every frame has a frame pointer
 * and a name. For x86-64.
 */
#include <sys/syscall.h>
#include <time.h>

#define FRAME __attribute__((noipa))

static inline __attribute__((always_inline)) void system_call(long number, long first)
{
	__asm__ volatile("syscall" : "+a"(number) : "D"(first), "S"(0L) : "rcx", "r11", "memory");
}

FRAME void sleep_ms(long ms)
{
	struct timespec length = { .tv_nsec = ms * 1000000 };

	system_call(SYS_nanosleep, (long)&length);
}

FRAME void wait_for_database(void)
{
	sleep_ms(300);
}

FRAME void poll_queue(void)
{
	for (int i = 0; i < 100; i++)
		sleep_ms(1);
}

FRAME int main(void)
{
	wait_for_database();
	poll_queue();
	system_call(SYS_exit_group, 0);
}

/* No frame of its own: the kernel's zero in the frame pointer then ends every stack here. */
__attribute__((naked)) void _start(void)
{
	__asm__("call main; ud2");
}
