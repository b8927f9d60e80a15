/*
 * Runs code that no ELF mapping accounts for, on x86-64; the first argument says which. With
 * -DLIBRARY it is a library whose function `hot` has a page to itself.
 */
#ifdef LIBRARY
#define OWN_PAGE __attribute__((noinline, aligned(4096), section("moved")))
OWN_PAGE void hot(void)
{
	for (volatile int i = 0; i < 100000; i++)
		;
}

OWN_PAGE void next_page(void)
{
}
#else
#include <dlfcn.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/mount.h>
#include <time.h>
#include <unistd.h>

enum {
	PAGE = 4096,
	STRIDE = 272,
	TWINS = 10
};

static const uint8_t loop[] = { 0xb9, 0, 0, 2, 0, 0xff, 0xc9, 0x75, 0xfc, 0xc3 };
/* sub $8,%rsp; call *%rdi; add $8,%rsp; ret */
static const uint8_t stub[16] = { 0x48, 0x83, 0xec, 8, 0xff, 0xd7, 0x48, 0x83, 0xc4, 8, 0xc3 };
static FILE *dump;
static int counts_cycles;

static uint64_t now(clockid_t clock)
{
	struct timespec time;

	clock_gettime(clock, &time);
	return (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec;
}

static void u32(uint32_t value)
{
	fwrite(&value, sizeof(value), 1, dump);
}

static void u64(uint64_t value)
{
	fwrite(&value, sizeof(value), 1, dump);
}

static void stamp(void)
{
	u64(counts_cycles ? __builtin_ia32_rdtsc() : now(CLOCK_MONOTONIC));
}

static void open_dump(void)
{
	char name[32];

	snprintf(name, sizeof(name), "jit-%d.dump", getpid());
	dump = fopen(name, "w+");
	u32(0x4a695444), u32(1), u32(40), u32(62), u32(0), u32(0), stamp(), u64(counts_cycles);
	(void)mmap(NULL, PAGE, PROT_READ | PROT_EXEC, MAP_PRIVATE, fileno(dump), 0);
}

static void load(const char *name, void *place, const uint8_t *code, size_t size)
{
	static unsigned index;

	memcpy(place, code, size);
	u32(0), u32(57 + strlen(name) + size), stamp(), u64(0);
	u64((uintptr_t)place), u64((uintptr_t)place), u64(size), u64(++index);
	fwrite(name, strlen(name) + 1, 1, dump), fwrite(code, size, 1, dump);
}

/* Its .eh_frame counts as lying just after it, and then .eh_frame_hdr. */
static void load_stub(const char *name, void *place)
{
	static const uint8_t cie[16] = { 1, 'z', 'R', 0, 1, 0x78, 16, 1, 0x1b, 12, 7, 8, 0x90, 1 };
	static const uint8_t rules[8] = { 0, 0x44, 0x0e, 16, 0x46, 0x0e, 8 };

	u32(4), u32(112), stamp(), u64(68), u64(20), u64(68);
	u32(20), u32(0), fwrite(cie, sizeof(cie), 1, dump);
	u32(20), u32(28), u32(-48), u32(16), fwrite(rules, sizeof(rules), 1, dump);
	u32(0x3b031b01), u32(-52), u32(1), u32(-64), u32(-24), u32(0);
	load(name, place, stub, sizeof(stub));
}

__attribute__((noinline)) static void leaf(void)
{
	for (volatile int i = 0; i < 100000; i++)
		;
}

__attribute__((noinline)) static void run(void *code)
{
	uint64_t end = now(CLOCK_THREAD_CPUTIME_ID) + 30000000;

	while (now(CLOCK_THREAD_CPUTIME_ID) < end)
		((void (*)(void (*)(void)))code)(leaf);
}

static char *map_code(void *place)
{
	return mmap(place, PAGE, PROT_READ | PROT_WRITE | PROT_EXEC,
		    MAP_PRIVATE | MAP_ANONYMOUS | (place ? MAP_FIXED : 0), -1, 0);
}

/* The test answers once the recorder has heard of the code. */
static void wait_for_recorder(void)
{
	puts("ready");
	fflush(stdout);
	getchar();
}

static void replace_library(const char *path, int unloads)
{
	static char copy[PAGE];
	void *library = dlopen(path, RTLD_NOW), *hot = dlsym(library, "hot");

	memcpy(copy, hot, PAGE);
	if (unloads)
		dlclose(library);
	memcpy(map_code(hot), copy, PAGE);
	wait_for_recorder();
	run(hot);
}

static int run_in_container(void)
{
	if (mount("none", "/tmp", "tmpfs", 0, NULL))
		return 1;

	char *code = memcpy(map_code(NULL), loop, sizeof(loop));

	wait_for_recorder();
	run(code);

	FILE *map = fopen("/tmp/perf-1.map", "w");

	fprintf(map, "%p %zx compiled\n", (void *)code, sizeof(loop));
	return fclose(map);
}

int main(int count, char **words)
{
	if (count > 2) {
		replace_library(words[2], !strcmp(words[1], "unloaded"));
		return 0;
	}
	if (!strcmp(words[1], "container"))
		return run_in_container();
	counts_cycles = !strcmp(words[1], "cycles");
	open_dump();

	char *code = map_code(NULL);

	if (counts_cycles) {
		load("earlier", code, loop, sizeof(loop));
		run(code);
		usleep(2000);
		load("later", code, loop, sizeof(loop));
		usleep(2000);
		run(code);
		return fclose(dump);
	}
	for (int i = 0; i < (strcmp(words[1], "twins") ? 1 : TWINS); i++)
		load_stub("earlier", code + i * STRIDE);
	fflush(dump);
	run(code);
	wait_for_recorder();
	load_stub("later", code + TWINS * STRIDE);
	if (!strcmp(words[1], "flushed"))
		fflush(dump);
	run(code + TWINS * STRIDE);
	wait_for_recorder();
	return fclose(dump);
}
#endif
