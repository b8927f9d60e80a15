/*
 * Preloaded, it answers perf_event_open as a machine with other PMUs would, with a clock for each
 * hardware event: one cycle, one instruction and one of anything else in each nanosecond.
 *
 *   FAKE_KINDS   the types of the PMUs of two kinds of core: CPU 0, and the others
 *   FAKE_LINUX   "old" if generic events cannot name their kind, "strict" to refuse every event
 *   FAKE_LOG     gets a line for each request
 *   SYSFS_PATH   stands for /sys in libpfm4, and its file "paranoid" for that setting
 *
 * Types from 20 are uncore. A request for a whole CPU opens an event on the caller instead, so no
 * other process is ever watched.
 */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/perf_event.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
	FIRST_UNCORE = 20,
	MOST_FDS = 1 << 16,
	NO_KIND = -1,
};

static struct opened {
	unsigned pmu; /* 0 for software */
	int cpu;
} opened[MOST_FDS];

static bool linux_is(const char *word)
{
	return !strcmp(getenv("FAKE_LINUX") ?: "", word);
}

static unsigned type_of_kind(int kind)
{
	char *second;
	unsigned long first = strtoul(getenv("FAKE_KINDS") ?: "", &second, 10);

	return (unsigned)(kind ? strtoul(second, NULL, 10) : first);
}

/* As perf_init_event() chooses. */
static int kind_for(const struct perf_event_attr *attr, int cpu)
{
	bool is_generic = attr->type == PERF_TYPE_HARDWARE || attr->type == PERF_TYPE_HW_CACHE;
	unsigned type = is_generic ? (unsigned)(attr->config >> 32) : attr->type;

	if (is_generic && type && linux_is("old"))
		return NO_KIND;
	for (int kind = 0; kind < 2; kind++)
		if (type && type == type_of_kind(kind))
			return cpu < 0 || (cpu > 0) == kind ? kind : NO_KIND;
	return !type || type == PERF_TYPE_RAW ? cpu > 0 : NO_KIND;
}

/* Returns an errno, or 0 once the attr and `event` are what to open. */
static int translate(struct perf_event_attr *attr, pid_t pid, int group, struct opened *event)
{
	if (linux_is("strict"))
		return EACCES;
	if (attr->type >= FIRST_UNCORE) {
		if (pid != -1 || attr->exclude_guest || attr->exclude_kernel)
			return EINVAL;
		*event = (struct opened){ attr->type, -1 };
	} else if (attr->type != PERF_TYPE_SOFTWARE && attr->type != PERF_TYPE_TRACEPOINT) {
		int kind = kind_for(attr, event->cpu);

		if (kind == NO_KIND)
			return ENOENT;
		*event = (struct opened){ type_of_kind(kind), event->cpu < 0 ? kind : event->cpu };
	}
	if (group >= 0) {
		if (event->pmu && opened[group].pmu && event->pmu != opened[group].pmu)
			return EINVAL;
		event->cpu = opened[group].cpu;
	}
	if (event->pmu) {
		attr->type = PERF_TYPE_SOFTWARE;
		attr->config = PERF_COUNT_SW_TASK_CLOCK;
		attr->config1 = attr->config2 = attr->precise_ip = 0;
	}
	return 0;
}

static void log_request(const struct perf_event_attr *attr, pid_t pid, int cpu, int code)
{
	FILE *log = fopen(getenv("FAKE_LOG"), "ae");

	if (!log)
		abort();
	fprintf(log, "%u %llu %d %d %d %d\n", attr->type, attr->config, pid, cpu,
		(int)attr->precise_ip, code);
	fclose(log);
}

long syscall(long number, ...)
{
	long (*real)(long, ...) = dlsym(RTLD_NEXT, "syscall");
	va_list list;

	va_start(list, number);
	const struct perf_event_attr *asked = va_arg(list, const struct perf_event_attr *);
	long second = va_arg(list, long), third = va_arg(list, long);
	long fourth = va_arg(list, long), fifth = va_arg(list, long), sixth = va_arg(list, long);

	va_end(list);
	if (number != SYS_perf_event_open)
		return real(number, asked, second, third, fourth, fifth, sixth);

	struct perf_event_attr attr = *asked;
	struct opened event = { 0, (int)third };
	pid_t pid = (pid_t)second;
	int code = translate(&attr, pid, (int)fourth, &event);

	log_request(asked, pid, (int)third, code);
	errno = code;
	if (code)
		return -1;

	long fd = real(number, &attr, pid < 0 ? 0L : pid, (long)event.cpu, fourth,
		       PERF_FLAG_FD_CLOEXEC);

	if (fd >= 0 && fd < MOST_FDS)
		opened[fd] = event;
	return fd;
}

static const char *redirect(const char *path, char other[PATH_MAX])
{
	if (!strcmp(path, "/proc/sys/kernel/perf_event_paranoid") && linux_is("strict"))
		snprintf(other, PATH_MAX, "%s/paranoid", getenv("SYSFS_PATH"));
	else if (strstr(path, "/sys/bus/event_source/") == path)
		snprintf(other, PATH_MAX, "%s%s", getenv("SYSFS_PATH"), path + strlen("/sys"));
	else
		return path;
	return other;
}

FILE *fopen(const char *path, const char *mode)
{
	FILE *(*real)(const char *, const char *) = dlsym(RTLD_NEXT, "fopen");
	char other[PATH_MAX];

	return real(redirect(path, other), mode);
}

int open64(const char *path, int flags, ...)
{
	char other[PATH_MAX];
	va_list list;

	va_start(list, flags);
	mode_t mode = va_arg(list, mode_t);

	va_end(list);
	return openat(AT_FDCWD, redirect(path, other), flags, mode);
}

/* libpfm4 looks for an uncore PMU here before it reads its type. */
int access(const char *path, int mode)
{
	char other[PATH_MAX];

	if (strstr(path, "/sys/devices/uncore_") != path)
		return faccessat(AT_FDCWD, path, mode, 0);
	snprintf(other, PATH_MAX, "%s/bus/event_source%s", getenv("SYSFS_PATH"),
		 path + strlen("/sys"));
	return faccessat(AT_FDCWD, other, mode, 0);
}
