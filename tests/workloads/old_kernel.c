/* Preloaded, it makes perf_event_open refuse what Linux 4.2 did not know. */
#include <dlfcn.h>
#include <errno.h>
#include <linux/perf_event.h>
#include <stdarg.h>
#include <sys/syscall.h>
#include <unistd.h>

long syscall(long number, ...)
{
	long (*real)(long, ...) = dlsym(RTLD_NEXT, "syscall");
	va_list list;

	va_start(list, number);
	const struct perf_event_attr *attr = va_arg(list, const struct perf_event_attr *);
	long second = va_arg(list, long), third = va_arg(list, long);
	long fourth = va_arg(list, long), fifth = va_arg(list, long), sixth = va_arg(list, long);

	va_end(list);
	if (number == SYS_perf_event_open &&
	    (attr->read_format & PERF_FORMAT_LOST || attr->build_id || attr->ksymbol ||
	     attr->context_switch || (attr->inherit && attr->sample_type & PERF_SAMPLE_READ))) {
		errno = EINVAL;
		return -1;
	}
	return real(number, attr, second, third, fourth, fifth, sixth);
}
