/*
 * A JIT compiler that puts the function "later" where "earlier" was, and says so in a jitdump. It
 * prints its pid and waits for a line before it runs either.
 */
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

enum {
	PAGE = 4096,
	CPU_NS_EACH = 100000000
};

#ifdef __aarch64__ /* Each counts down from about a million, and returns. */
static const uint32_t loop[] = { 0x52a00200, 0x71000400, 0x54ffffe1, 0xd65f03c0 };
#else
static const uint8_t loop[] = { 0xb9, 0, 0, 0x10, 0, 0xff, 0xc9, 0x75, 0xfc, 0xc3 };
#endif

static uint64_t now(clockid_t clock)
{
	struct timespec time;

	clock_gettime(clock, &time);
	return (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec;
}

static void load(FILE *dump, const char *name, void *code, uint64_t index)
{
	struct {
		uint32_t type, size;
		uint64_t time;
		uint32_t pid, tid;
		uint64_t address, again, length, index;
	} head = { .size = (uint32_t)(sizeof(head) + strlen(name) + 1 + sizeof(loop)),
		   .time = now(CLOCK_MONOTONIC),
		   .address = (uintptr_t)code,
		   .again = (uintptr_t)code,
		   .length = sizeof(loop),
		   .index = index };

	fwrite(&head, sizeof(head), 1, dump);
	fwrite(name, strlen(name) + 1, 1, dump);
	fwrite(code, sizeof(loop), 1, dump);
	fflush(dump);
}

static void run(void *code)
{
	uint64_t end = now(CLOCK_THREAD_CPUTIME_ID) + CPU_NS_EACH;

	while (now(CLOCK_THREAD_CPUTIME_ID) < end)
		((void (*)(void))code)();
}

int main(void)
{
	const struct {
		uint32_t magic, version, size, machine, pad, pid;
		uint64_t time, flags;
	} header = { 0x4a695444, 1, sizeof(header), .time = now(CLOCK_MONOTONIC) };
	char name[32];

	snprintf(name, sizeof(name), "jit-%d.dump", getpid());

	FILE *dump = fopen(name, "w+");
	char *code = mmap(NULL, PAGE, PROT_READ | PROT_WRITE | PROT_EXEC,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (!dump || code == MAP_FAILED ||
	    mmap(NULL, PAGE, PROT_READ | PROT_EXEC, MAP_PRIVATE, fileno(dump), 0) == MAP_FAILED)
		return 1;
	fwrite(&header, sizeof(header), 1, dump);
	memcpy(code, loop, sizeof(loop));
	__builtin___clear_cache(code, code + sizeof(loop));
	load(dump, "earlier", code, 1);

	/* A reader cannot tell when within this time the first load was. */
	uint64_t doubt = now(CLOCK_MONOTONIC) - header.time;

	printf("%d\n", getpid());
	fflush(stdout);
	getchar();
	run(code);
	usleep((useconds_t)(doubt / 1000));
	load(dump, "later", code, 2);
	run(code);
	return fclose(dump);
}
