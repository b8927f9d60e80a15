#include "base/atomic_file.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdio.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/files.h"

static char *sibling_name(const char *path)
{
	return xasprintf("%s.%d.tmp", path, (int)gettid());
}

static int open_nameless(const char *path, mode_t mode)
{
	autofree char *copy = xstrdup(path);
	int fd = open(dirname(copy), O_TMPFILE | O_RDWR | O_CLOEXEC, mode);

	if (fd >= 0 || (errno != EOPNOTSUPP && errno != EISDIR))
		return fd;

	/* NFS and others lack O_TMPFILE. An unlinked file serves, at the price of a copy. */
	autofree char *name = sibling_name(path);

	fd = open(name, O_CREAT | O_EXCL | O_RDWR | O_CLOEXEC, mode);
	if (fd >= 0)
		unlink(name);
	return fd;
}

struct error *atomic_file_create(struct atomic_file *file, const char *path, mode_t mode)
{
	struct stat status;
	bool in_place = stat(path, &status) == 0 && !S_ISREG(status.st_mode);
	/* Replace what a symbolic link leads to, not the link. */
	char *target = (in_place ? NULL : real_path(path)) ?: xstrdup(path);
	int fd = in_place ? open(path, O_WRONLY | O_CLOEXEC) : open_nameless(target, mode);

	*file = (struct atomic_file){ 0 };
	if (fd < 0) {
		struct error *error = error_errno("cannot create %s", path);

		free(target);
		return error;
	}
	*file = (struct atomic_file){ .sink = { .fd = fd, .name = target, .is_unseen = !in_place },
				      .path = target,
				      .mode = mode,
				      .in_place = in_place };
	return NULL;
}

static struct error *copy_to(struct atomic_file *file, const char *name)
{
	int fd = open(name, O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, file->mode);
	off_t offset = 0;
	ssize_t copied;

	if (fd < 0)
		return error_errno("cannot create %s", file->path);
	do
		copied = sendfile(fd, file->sink.fd, &offset, 1 << 30);
	while (copied > 0);
	if (close(fd) == 0 && copied == 0)
		return NULL;

	struct error *error = error_errno("cannot write %s", file->path);

	unlink(name);
	return error;
}

struct error *atomic_file_link(struct atomic_file *file, const char *name)
{
	char handle[sizeof("/proc/self/fd/2147483647")];

	snprintf(handle, sizeof(handle), "/proc/self/fd/%d", file->sink.fd);

	if (linkat(AT_FDCWD, handle, AT_FDCWD, name, AT_SYMLINK_FOLLOW) == 0)
		return NULL;
	return copy_to(file, name);
}

struct error *atomic_file_commit(struct atomic_file *file)
{
	if (file->in_place)
		return NULL;

	/* A link cannot replace a file; a rename can. */
	autofree char *name = sibling_name(file->path);

	TRY(atomic_file_link(file, name));
	if (rename(name, file->path) == 0)
		return NULL;

	struct error *error = error_errno("cannot create %s", file->path);

	unlink(name);
	return error;
}

void atomic_file_close(struct atomic_file *file)
{
	if (file->path)
		close(file->sink.fd);
	free(file->path);
	*file = (struct atomic_file){ 0 };
}
