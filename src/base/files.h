/* Descriptors, and reading files whose paths may come from a recording. */
#pragma once

#include <sys/stat.h>

#include "base/error.h"
#include "base/outbuf.h"

static inline bool is_same_inode(const struct stat *a, const struct stat *b)
{
	return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

/* Opens a regular file. A FIFO or a device is refused unopened: opening one can block or act. */
struct error *open_regular(const char *path, int *fd, struct stat *status);
/* Appends a regular file, procfs and sysfs included, unless it is longer than `most` bytes. */
struct error *read_file(const char *path, size_t most, struct outbuf *contents);
/* Likewise from a descriptor of any kind. */
struct error *read_to_end(int fd, const char *name, size_t most, struct outbuf *contents);
/* Whether the path is a regular file with `size` bytes to put in `start`. */
bool read_file_start(const char *path, void *start, size_t size);
/* As realpath(3), but a lack of memory is not taken for a missing file. */
char *real_path(const char *path);
/* The file that a shell would run, with its links followed, for the caller to free; or NULL. */
char *program_of_command(const char *command);
/* Whether the path leads to the open file. */
bool is_file_at(int fd, const char *path);
bool is_pipe(int fd);
/* For scoped(); ignores a negative descriptor. */
void close_fd(const int *fd);

/* Raises the limit on open files as far as it goes; false if it was there already. */
bool allow_more_descriptors(void);
