/* Preloaded. Writes to ./perf.data wait while ./stalled exists, and one fails if ./broken does. */
#include <errno.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

ssize_t write(int fd, const void *data, size_t size)
{
	struct stat own, recording;

	if (fstat(fd, &own) || stat("perf.data", &recording) || own.st_dev != recording.st_dev ||
	    own.st_ino != recording.st_ino)
		return syscall(SYS_write, fd, data, size);
	while (!access("stalled", F_OK))
		usleep(1000);
	if (unlink("broken"))
		return syscall(SYS_write, fd, data, size);
	syscall(SYS_write, fd, data, size / 2);
	errno = EIO;
	return -1;
}
