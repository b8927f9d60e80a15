/* Preloaded, it makes each process seem to end between stat() and open() of its /proc entries. */
#include <errno.h>
#include <fnmatch.h>
#include <stdarg.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
	CURRENT_FOLDER = -100
};

int open64(const char *path, int flags, ...)
{
	va_list more;

	va_start(more, flags);

	int mode = va_arg(more, int);

	va_end(more);
	if (fnmatch("/proc/[0-9]*/root/*", path, 0))
		return (int)syscall(SYS_openat, CURRENT_FOLDER, path, flags, mode);
	errno = ENOENT;
	return -1;
}
