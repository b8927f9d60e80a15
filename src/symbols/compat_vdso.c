#include "symbols/compat_vdso.h"

#ifdef __x86_64__

#include <asm/prctl.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/text.h"
#include "capture/process_maps.h"
#include "symbols/host.h"

enum {
	PAGE = 4096,
	LARGEST_IMAGE = 1 << 16,
	ROOM = 1 << 20, /* for the image and the data pages before it, with some to spare */
};

/* Shared with the child. */
struct image {
	size_t size;
	uint8_t bytes[LARGEST_IMAGE];
};

/* In the child. The kernel maps a vDSO only into a process that has none. */
static void swap_and_copy(const struct process_maps *own, struct image *image)
{
	uint8_t *room = mmap(NULL, ROOM, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	size_t mapped = 0;

	vec_each(map, &own->all)
		if (!strcmp(map->path, "[vdso]") || starts_with(map->path, "[vvar"))
			syscall(SYS_munmap, map->head.start, map->head.size);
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
	scoped(process_maps_free) struct process_maps own = own_maps_read();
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
