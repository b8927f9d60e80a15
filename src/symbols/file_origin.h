/* Whether a file of this machine is the one that a process mapped, by its inode and times. */
#pragma once

#include <sys/stat.h>

#include "base/common.h"

/* Each is 0 if unknown. Times are the wall clock's, in ns. */
struct file_origin {
	uint64_t inode, generation;
	uint64_t mapped_by; /* it was mapped then, or earlier */
};

/* A number is used again once its file is deleted, with another generation. */
bool origin_has_inode(const struct file_origin *origin, int fd, const struct stat *status);
/* Before Linux 6.8, a map of a file in an overlay gave the inode of the file beneath. */
bool origin_may_be_beneath(const struct file_origin *origin, int fd, const struct stat *status);
/* A time in the future comes from another clock, such as a file server's, and tells nothing. */
bool origin_precedes(const struct file_origin *origin, struct timespec change);

static inline uint64_t timespec_ns(struct timespec time)
{
	return (uint64_t)MAX(time.tv_sec, 0) * NS_PER_SECOND + (uint64_t)time.tv_nsec;
}
