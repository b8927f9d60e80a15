#include "capture/refusal.h"

#include <errno.h>
#include <linux/capability.h>
#include <time.h>

#include "capture/event_spread.h"
#include "capture/kernel_files.h"

/* The highest kernel.perf_event_paranoid that allows each. */
enum {
	ALLOWS_TRACEPOINTS = -1,
	ALLOWS_CPUS = 0,
	ALLOWS_KERNEL = 1,
	ALLOWS_USER = 2,
};

int64_t kernel_setting(const char *name, int64_t otherwise)
{
	return kernel_number(otherwise, "/proc/sys/kernel/%s", name);
}

/* The higher levels come from a patch of Debian's and Ubuntu's, which predates CAP_PERFMON. */
const char *refusal_capability(void)
{
	return kernel_setting("perf_event_paranoid", ALLOWS_USER) > ALLOWS_USER
		       ? "CAP_SYS_ADMIN"
		       : "CAP_PERFMON (CAP_SYS_ADMIN before Linux 5.8)";
}

bool may_watch_cpus(void)
{
	autofree char *status = kernel_text("/proc/self/status");
	autofree char *field = kernel_text_field(status, "CapEff");
	uint64_t held = field ? strtoull(field, NULL, 16) : 0;

	return (held >> CAP_PERFMON | held >> CAP_SYS_ADMIN) & 1 ||
	       kernel_setting("perf_event_paranoid", ALLOWS_USER) <= ALLOWS_CPUS;
}

static struct error *explain_denial(const struct live_event *event, const struct target *target)
{
	int64_t level = kernel_setting("perf_event_paranoid", ALLOWS_USER);
	int64_t needed = event->attr.exclude_kernel ? ALLOWS_USER : ALLOWS_KERNEL;
	const char *what = event->attr.exclude_kernel ? "any event" : "watching the kernel";

	/* Neither CAP_PERFMON nor any setting will do. The kernel has the upper addresses. */
	if (event->attr.type == PERF_TYPE_BREAKPOINT && event->attr.bp_addr > INT64_MAX)
		return error_new("a breakpoint in the kernel needs CAP_SYS_ADMIN");
	if (event->tracepoint && event->attr.sample_type & PERF_SAMPLE_RAW &&
	    !(event->attr.exclude_kernel && target->kind != TARGET_CPUS)) {
		needed = ALLOWS_TRACEPOINTS;
		what = "recording this tracepoint";
	} else if (target->kind == TARGET_CPUS) {
		needed = ALLOWS_CPUS;
		what = "watching whole CPUs";
	}
	if (level > needed)
		return error_new("%s needs %s or 'sysctl kernel.perf_event_paranoid=%" PRId64
				 "'; it is now %" PRId64,
				 what, refusal_capability(), needed, level);
	if (target->kind == TARGET_TASKS)
		return error_new("watching another user's process needs CAP_PERFMON or "
				 "CAP_SYS_PTRACE");
	return error_new("kernel.perf_event_paranoid allows it, so a seccomp filter or a security "
			 "module forbids it; a container needs CAP_PERFMON");
}

static struct error *explain_absence(const struct live_event *event, const struct target *target,
				     int code)
{
	if (!event_counts_on(event, &target->cpus))
		return error_new("its PMU counts on none of the chosen CPUs; it does on CPU %d",
				 event->cpus.items[0]);
	if (code == ENOSYS)
		return error_new("this kernel was built without CONFIG_PERF_EVENTS, or a sandbox "
				 "hides it");
	if (event->attr.branch_sample_type)
		return error_new(
			"this machine keeps no branch stacks for it, or none of that kind");
	if (code == EOPNOTSUPP && event->attr.precise_ip)
		return error_new("its PMU is not that precise; try fewer p, or :P");
	if (code == EOPNOTSUPP && event->attr.sample_period)
		return error_new("its PMU can count it but not sample it; try 'dwell stat'");
	return error_new("this machine cannot count it (a virtual one may have no PMU); "
			 "'dwell list' shows what it can");
}

/* Most clocks cannot be read in an NMI, and only software events promise never to fire in one. */
static bool has_unsafe_clock(const struct perf_event_attr *attr)
{
	return attr->use_clockid && attr->clockid != CLOCK_MONOTONIC &&
	       attr->clockid != CLOCK_MONOTONIC_RAW && attr->type != PERF_TYPE_SOFTWARE;
}

static struct error *explain_invalid(const struct live_event *event, const struct target *target)
{
	int64_t most_often = kernel_setting("perf_event_max_sample_rate", INT64_MAX);

	if (event->attr.freq && event->attr.sample_freq > (uint64_t)most_often)
		return error_new(
			"its frequency is over kernel.perf_event_max_sample_rate, which is "
			"%" PRId64,
			most_often);
	if (has_unsafe_clock(&event->attr))
		return error_new("only software events can have that clock; use -k monotonic or "
				 "monotonic_raw");
	if (event->is_member)
		return error_new(
			"it cannot join its group, which may have more events than the PMU "
			"has counters, or those of two PMUs; :W breaks such a group up");
	if (event->is_uncore && target->kind != TARGET_CPUS)
		return error_new("its PMU counts only for whole CPUs; try -a");
	if (event->attr.type == PERF_TYPE_BREAKPOINT)
		return error_new("this CPU has no breakpoint of that length, alignment and access");
	return error_new("its PMU does not take this event with these modifiers%s",
			 event->attr.sample_period ? ", or can only count it; try 'dwell stat'"
						   : "");
}

static struct error *explain(const struct live_event *event, const struct target *target, int code)
{
	switch (code) {
	case EMFILE:
		return error_new(
			"it takes a descriptor for each CPU and thread; raise 'ulimit -n'");
	case EOVERFLOW:
		return error_new("its stacks are deeper than kernel.perf_event_max_stack, which is "
				 "%" PRId64,
				 kernel_setting("perf_event_max_stack", 0));
	case EBUSY:
		return error_new("another program has the PMU to itself");
	case ENOSPC:
		return error_new("the CPU has no breakpoint register left");
	case ESRCH:
		return error_new("the process has exited");
	case EINVAL:
		return explain_invalid(event, target);
	default:
		return error_new("%s", strerror(code));
	}
}

struct error *refusal_explain(const struct live_event *event, const struct target *target, int code)
{
	struct error *error;

	if (code == EACCES || code == EPERM) {
		error = explain_denial(event, target);
		code = EACCES;
	} else if (code == ENOENT || code == ENODEV || code == ENXIO || code == EOPNOTSUPP ||
		   code == ENOSYS) {
		error = explain_absence(event, target, code);
		code = EOPNOTSUPP;
	} else {
		error = explain(event, target, code);
		/* A PMU also says EINVAL of a generic event that it lacks. */
		if (code == EINVAL && !event->is_member)
			code = EOPNOTSUPP;
	}
	error->code = code;
	return error_wrap(error, "cannot open %s", event->name);
}
