/* Faults once in each of two functions that have an inner name and a weak public one, as libc's. */
#include <sys/mman.h>

#define ALIASED(name)                                                                              \
	__attribute__((noipa)) void __##name(char *page)                                           \
	{                                                                                          \
		*page = 1;                                                                         \
	}                                                                                          \
	void name(char *page) __attribute__((weak, alias("__" #name)))

ALIASED(knock);
ALIASED(ring);

int main(void)
{
	char *pages = mmap(0, 2 << 20, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	knock(pages);
	ring(pages + (1 << 20));
	return 0;
}
