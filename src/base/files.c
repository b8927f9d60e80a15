#include "base/files.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

enum {
	READ_SIZE = 1 << 16
};

struct error *open_regular(const char *path, int *fd, struct stat *status)
{
	*fd = -1;
	if (stat(path, status))
		return error_errno("cannot open %s", path);
	if (S_ISREG(status->st_mode)) {
		/* The path may have been swapped since, so do not block, and look again. */
		int opened = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);

		if (opened < 0)
			return error_errno("cannot open %s", path);
		if (fstat(opened, status) == 0 && S_ISREG(status->st_mode)) {
			*fd = opened;
			return NULL;
		}
		close(opened);
	}
	return error_new("%s is not a regular file", path);
}

struct error *read_to_end(int fd, const char *name, size_t most, struct outbuf *contents)
{
	for (size_t total = 0; total <= most;) {
		ssize_t size = read(fd, out_reserve(contents, READ_SIZE), READ_SIZE);

		if (size == 0)
			return NULL;
		if (size < 0 && errno != EINTR)
			return error_errno("cannot read %s", name);
		total += (size_t)MAX(size, 0);
		contents->size += (size_t)MAX(size, 0);
	}
	return error_new("%s is longer than the limit of %zu bytes", name, most);
}

struct error *read_file(const char *path, size_t most, struct outbuf *contents)
{
	scoped(close_fd) int fd = -1;
	struct stat status;

	TRY(open_regular(path, &fd, &status));
	return read_to_end(fd, path, most, contents);
}

void close_fd(const int *fd)
{
	if (*fd >= 0)
		close(*fd);
}

bool allow_more_descriptors(void)
{
	struct rlimit limit;

	if (getrlimit(RLIMIT_NOFILE, &limit) || limit.rlim_cur == limit.rlim_max)
		return false;
	limit.rlim_cur = limit.rlim_max;
	return setrlimit(RLIMIT_NOFILE, &limit) == 0;
}

bool read_file_start(const char *path, void *start, size_t size)
{
	scoped(close_fd) int fd = -1;
	struct stat status;

	error_free(open_regular(path, &fd, &status));
	return fd >= 0 && read(fd, start, size) == (ssize_t)size;
}

char *real_path(const char *path)
{
	char *real = realpath(path, NULL);

	if (!real && errno == ENOMEM)
		out_of_memory();
	return real;
}

char *program_of_command(const char *command)
{
	autofree char *folders = xstrdup(getenv("PATH") ?: "/bin:/usr/bin");
	struct stat status;

	if (strchr(command, '/'))
		return real_path(command);
	for (char *rest = folders, *folder; (folder = strsep(&rest, ":"));) {
		autofree char *path = xasprintf("%s/%s", folder[0] ? folder : ".", command);

		if (!access(path, X_OK) && !stat(path, &status) && S_ISREG(status.st_mode))
			return real_path(path);
	}
	return NULL;
}

bool is_file_at(int fd, const char *path)
{
	struct stat held, there;

	return !fstat(fd, &held) && !stat(path, &there) && is_same_inode(&held, &there);
}

bool is_pipe(int fd)
{
	struct stat status;

	return fstat(fd, &status) == 0 && S_ISFIFO(status.st_mode);
}
