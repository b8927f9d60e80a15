#include "symbols/file_origin.h"

#include <linux/fs.h>
#include <linux/magic.h>
#include <sys/ioctl.h>
#include <sys/vfs.h>
#include <time.h>

bool origin_has_inode(const struct file_origin *origin, int fd, const struct stat *status)
{
	uint32_t generation[2] = { 0 }; /* declared as a long, and written as an int */

	if (origin->inode && origin->inode != status->st_ino)
		return false;
	return !origin->generation || ioctl(fd, FS_IOC_GETVERSION, generation) ||
	       generation[0] == origin->generation;
}

bool origin_may_be_beneath(const struct file_origin *origin, int fd, const struct stat *status)
{
	struct statfs disk;

	return !fstatfs(fd, &disk) && disk.f_type == OVERLAYFS_SUPER_MAGIC &&
	       !origin_precedes(origin, status->st_ctim);
}

bool origin_precedes(const struct file_origin *origin, struct timespec change)
{
	struct timespec now;

	clock_gettime(CLOCK_REALTIME, &now);
	return origin->mapped_by && origin->mapped_by < timespec_ns(change) &&
	       timespec_ns(change) <= timespec_ns(now);
}
