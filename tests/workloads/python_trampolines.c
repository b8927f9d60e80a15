/* Calls an "interpreter" through copies of the code that CPython 3.12 and 3.13 use on x86-64. */
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

typedef int evaluator(long depth);
typedef int trampoline(long depth, long unused, long unused_too, evaluator *evaluate);

enum {
	ROOM = 16
};

static const char codes[2][ROOM] = {
	"\x48\x83\xec\x08\xff\xd1\x48\x83\xc4\x08\xc3", /* sub, call, add, ret */
	"\x55\x48\x89\xe5\xff\xd1\x5d\xc3",		/* push, mov, call, pop, ret */
};
static char *copies;

__attribute__((noipa)) int _PyEval_EvalFrameDefault(long depth)
{
	trampoline *enter = (trampoline *)(copies + depth % 2 * ROOM);

	return 1 + (depth ? enter(depth - 1, 0, 0, _PyEval_EvalFrameDefault) : usleep(30000));
}

int main(void)
{
	copies = mmap(NULL, sizeof(codes), PROT_READ | PROT_WRITE | PROT_EXEC,
		      MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (copies == MAP_FAILED)
		return 1;
	memcpy(copies, codes, sizeof(codes));
	return _PyEval_EvalFrameDefault(4) != 5;
}
