#include "symbols/compat_vdso.h"

#ifdef __x86_64__

#include <asm/prctl.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/files.h"
#include "base/vec.h"
#include "symbols/host.h"

enum {
	PAGE = 4096,
	LARGEST_IMAGE = 1 << 16,
	ROOM = 1 << 20, /* for the image and the data pages before it, with some to spare */
	LONGEST_MAPS = 1 << 26,
};

struct range {
	uint64_t start, end;
};

typedef VEC(struct range) range_list;

/* Shared with the child. */
struct image {
	size_t size;
	uint8_t bytes[LARGEST_IMAGE];
};

static range_list own_vdso_ranges(void)
{
	scoped(outbuf_free) struct outbuf maps = { 0 };
	range_list ranges = { 0 };

	error_free(read_file("/proc/self/maps", LONGEST_MAPS, &maps));
	for (char *rest = (char *)outbuf_string(&maps), *line; (line = strsep(&rest, "\n"));) {
		if (strchr(line, '/') || !(strstr(line, "[vdso]") || strstr(line, "[vvar")))
			continue;

		uint64_t start = strtoull(line, &line, 16);

		vec_push(&ranges, (struct range){ start, strtoull(line + 1, NULL, 16) });
	}
	return ranges;
}

/* In the child. The kernel maps a vDSO only into a process that has none. */
static void swap_and_copy(const range_list *own, struct image *image)
{
	uint8_t *room = mmap(NULL, ROOM, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	size_t mapped = 0;

	vec_each(range, own)
		syscall(SYS_munmap, range->start, range->end - range->start);
	if (munmap(room, ROOM))
		return;

	long size = syscall(SYS_arch_prctl, ARCH_MAP_VDSO_32, room);

	/* The image follows its data pages, whose number depends on the kernel. */
	while (mapped < ROOM && !msync(room + mapped, PAGE, MS_ASYNC))
		mapped += PAGE;
	if (size <= 0 || (size_t)size > MIN(mapped, LARGEST_IMAGE))
		return;
	memcpy(image->bytes, room + mapped - size, (size_t)size);
	image->size = (size_t)size;
}

static void fetch_image(struct image *image)
{
	range_list own = own_vdso_ranges();
	sigset_t all, before;

	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);

	/* A fork that sends no SIGCHLD, which the recorder would take for its command's. */
	pid_t child = (pid_t)syscall(SYS_clone, 0L, NULL, NULL, NULL, 0L);

	if (!child) {
		swap_and_copy(&own, image);
		syscall(SYS_exit_group, 0);
	}
	if (child > 0)
		waitpid(child, NULL, __WALL);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	vec_free(&own);
}

int compat_vdso_open(void)
{
	struct image *image = mmap(NULL, sizeof(*image), PROT_READ | PROT_WRITE,
				   MAP_SHARED | MAP_ANONYMOUS, -1, 0);

	if (image == MAP_FAILED)
		return -1;
	fetch_image(image);

	int fd = image->size ? nameless_file((struct bytes){ image->bytes, image->size }) : -1;

	munmap(image, sizeof(*image));
	return fd;
}

#else

int compat_vdso_open(void)
{
	return -1;
}

#endif
