#include "capture/open.h"

#include <errno.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/files.h"
#include "base/text.h"
#include "capture/cgroups.h"
#include "capture/core_kinds.h"
#include "capture/event_terms.h"
#include "capture/refusal.h"
#include "format/generic_events.h"

/* What older kernels lack, and a recording can do without. Each is the bits that ask for it. */
static const struct perf_event_attr dispensable[] = {
	{ .read_format = PERF_FORMAT_LOST }, /* Linux 6.0 */
	{ .ksymbol = 1 },		     /* 5.1 */
	{ .context_switch = 1 },	     /* 4.3 */
};

/* `subject` is a thread or, with PERF_FLAG_PID_CGROUP, a cgroup's descriptor. */
static int open_with(const struct perf_event_attr *attr, int subject, int cpu, int group,
		     unsigned long flags)
{
	/* The kernel writes its own size into an attr that it finds too large. */
	struct perf_event_attr copy = *attr;

	return (int)syscall(SYS_perf_event_open, &copy, subject, cpu, group,
			    flags | PERF_FLAG_FD_CLOEXEC);
}

static int open_one(const struct perf_event_attr *attr, pid_t tid, int cpu, int group)
{
	return open_with(attr, tid, cpu, group, 0);
}

static bool kernel_lacks(const struct perf_event_attr *feature)
{
	struct perf_event_attr probe = *feature;

	probe.size = PERF_ATTR_SIZE_VER7;
	probe.type = PERF_TYPE_SOFTWARE;
	probe.config = PERF_COUNT_SW_DUMMY;
	probe.disabled = probe.exclude_kernel = 1;
	scoped(close_fd) int fd = open_one(&probe, 0, ANY_CPU, -1);

	return fd < 0 && errno == EINVAL;
}

/* Clears the feature's bits, and says whether any was set. */
static bool drop_feature(struct perf_event_attr *attr, const struct perf_event_attr *feature)
{
	const uint8_t *mask = (const uint8_t *)feature;
	uint8_t *bytes = (uint8_t *)attr, had = 0;

	for (size_t i = 0; i < sizeof(*attr); i++) {
		had |= bytes[i] & mask[i];
		bytes[i] &= ~mask[i];
	}
	return had;
}

static bool drop_missing_features(struct perf_event_attr *attr)
{
	bool dropped = false;

	for (size_t i = 0; i < ARRAY_SIZE(dispensable); i++) {
		struct perf_event_attr without = *attr;

		if (drop_feature(&without, &dispensable[i]) && kernel_lacks(&dispensable[i])) {
			*attr = without;
			dropped = true;
		}
	}
	return dropped;
}

/* Of the tracepoints, only those of single system calls fire with the user's registers. */
static bool can_narrow_to_user(const struct live_event *event)
{
	return !event->has_privilege_levels && !event->attr.exclude_kernel &&
	       (!event->tracepoint || starts_with(event->tracepoint, "syscalls:"));
}

/* Newer kernels refuse an ordinary user any stack that might have the kernel's frames. */
static void match_stacks_to_levels(struct perf_event_attr *attr)
{
	if (attr->exclude_kernel && attr->sample_type & PERF_SAMPLE_CALLCHAIN)
		attr->exclude_callchain_kernel = 1;
}

/* Changes what might make the kernel answer otherwise than `code`; false if nothing is left. */
static bool fall_back(struct live_event *event, int code)
{
	struct perf_event_attr *attr = &event->attr;

	if (code == EMFILE)
		return allow_more_descriptors();
	if ((code == EACCES || code == EPERM) && can_narrow_to_user(event)) {
		attr->exclude_kernel = attr->exclude_hv = 1;
		match_stacks_to_levels(attr);
		return true;
	}
	if (code != EINVAL && code != EOPNOTSUPP)
		return false;
	if (code == EINVAL && drop_missing_features(attr))
		return true;
	if (event->most_precise && attr->precise_ip) {
		attr->precise_ip--;
		return true;
	}
	/* Many PMUs cannot tell a guest from its host. */
	return drop_feature(attr, &(struct perf_event_attr){ .exclude_guest = 1 });
}

/* Every core counts cycles. Apple's take no event that would count guests. */
static bool kernel_lacks_core_kinds(uint64_t kind)
{
	struct perf_event_attr probe = { .size = PERF_ATTR_SIZE_VER7,
					 .type = PERF_TYPE_HARDWARE,
					 .config = kind << PERF_PMU_TYPE_SHIFT |
						   PERF_COUNT_HW_CPU_CYCLES,
					 .disabled = 1,
					 .exclude_kernel = 1,
					 .exclude_guest = 1 };
	scoped(close_fd) int fd = open_one(&probe, 0, ANY_CPU, -1);

	return fd < 0 && (errno == ENOENT || errno == EINVAL);
}

/* Returns 0 or an errno. `cgroup` is a descriptor, or -1. */
static int open_handles(struct live_event *event, const struct target *target, int cgroup)
{
	const struct live_event *leader = event_leader(event);
	struct perf_event_attr attr = event->attr;
	const struct target whole_cpus = target_of_cpus(&target->cpus);
	int code = ENODEV;

	if (event->is_cpu_wide) { /* No exec can start it, so it runs from now. */
		target = &whole_cpus;
		attr.disabled = !attr.enable_on_exec;
		attr.inherit = attr.enable_on_exec = 0;
		attr.pinned = 1; /* or it would make way at each switch to a thread with such */
	}
	/* The event keeps its own attr, which tells a reader what was counted. */
	if (core_kind_may_be_refused(event) && kernel_lacks_core_kinds(attr_core_kind(&attr)) &&
	    !core_kind_rephrase(event, cpus_contain(&target->cpus, ANY_CPU), &attr))
		return ENOENT;
	vec_each(cpu, &target->cpus) {
		bool counts_here =
			*cpu == ANY_CPU || !event->cpus.count || cpus_contain(&event->cpus, *cpu);

		vec_each(thread, &target->threads) {
			int group = event->is_member
					    ? leader->handles.items[event->handles.count].fd
					    : -1;

			vec_push(&event->handles, (struct event_handle){ .fd = -1 });
			if (!counts_here || (event->is_member && group < 0))
				continue;
			struct event_handle *handle = &vec_last(&event->handles);

			handle->fd = cgroup < 0 ? open_one(&attr, thread->tid, *cpu, group)
						: open_with(&attr, cgroup, *cpu, group,
							    PERF_FLAG_PID_CGROUP);
			if (handle->fd < 0 && errno != ESRCH)
				return errno;
			if (handle->fd >= 0 && ioctl(handle->fd, PERF_EVENT_IOC_ID, &handle->id))
				return errno;
			code = handle->fd >= 0 || !code ? 0 : ESRCH;
		}
	}
	return code;
}

static struct error *apply_filter(const struct live_event *event)
{
	vec_each(handle, &event->handles)
		if (event->filter && handle->fd >= 0 &&
		    ioctl(handle->fd, PERF_EVENT_IOC_SET_FILTER, event->filter))
			return error_new("the kernel refuses the filter '%s' for %s; the file "
					 "'format' in its folder of tracefs lists its fields",
					 event->filter, event->name);
	return NULL;
}

static void note_narrowing(struct live_event *event, const struct perf_event_attr *asked)
{
	if (event->attr.exclude_kernel == asked->exclude_kernel || event->tracepoint ||
	    event->is_narrowed)
		return;

	autofree char *name = event->name;
	const char *colon = strrchr(name, ':');
	bool has_modifiers = strchr(name, '/') || (colon && are_modifiers(colon + 1));

	event->name = xasprintf(has_modifiers ? "%su" : "%s:u", name);
	event->is_narrowed = true;
}

/* The kernel answers as it does for an event that the machine lacks. */
static bool cgroup_lacks_controller(int cgroup, int cpu)
{
	const struct perf_event_attr probe = { .size = PERF_ATTR_SIZE_VER7,
					       .type = PERF_TYPE_SOFTWARE,
					       .config = PERF_COUNT_SW_DUMMY,
					       .disabled = 1 };
	scoped(close_fd) int fd = open_with(&probe, cgroup, cpu, -1, PERF_FLAG_PID_CGROUP);

	return fd < 0 && errno == ENOENT;
}

static struct error *open_event(struct live_event *event, const struct target *target, bool on_exec)
{
	struct perf_event_attr *attr = &event->attr;
	const struct perf_event_attr asked = *attr, *leading = &event_leader(event)->attr;
	scoped(close_fd) int cgroup = -1;
	int code;

	if (event->cgroup)
		TRY(cgroup_open(event->cgroup, &cgroup));
	/* Most kernels cannot put the counts of an inherited event in its samples. */
	attr->inherit = target->inherit &&
			!(leading->sample_type & PERF_SAMPLE_READ && leading->sample_period);
	attr->disabled = !event->is_member;
	attr->enable_on_exec = attr->disabled && on_exec && target->kind == TARGET_WORKLOAD;
	if (event->most_precise && attr->type != PERF_TYPE_SOFTWARE)
		attr->precise_ip = MOST_PRECISE;
	match_stacks_to_levels(attr);
	while ((code = open_handles(event, target, cgroup))) {
		event_close(event);
		if (fall_back(event, code))
			continue;
		if (code == ENOENT && cgroup >= 0 &&
		    cgroup_lacks_controller(cgroup, target->cpus.items[0]))
			return error_new(
				"cgroup %s has no perf_event controller; under cgroup2 it "
				"comes once the top cgroup.subtree_control names any other",
				event->cgroup);
		/* A PMU that cannot leave the kernel out refuses the narrowed event. */
		if (attr->exclude_kernel != asked.exclude_kernel && code == EINVAL) {
			*attr = asked;
			code = EACCES;
		}
		struct error *error = refusal_explain(event, target, code);

		/* An event that the machine lacks is still listed by `stat`, beside the rest. */
		if (error->code == EOPNOTSUPP)
			note_narrowing(event, &asked);
		*attr = asked;
		return error;
	}
	note_narrowing(event, &asked);
	event->is_open = true;
	return apply_filter(event);
}

static void break_weak_group(struct live_event *leader)
{
	for (uint32_t i = 0; i < leader->group_size; i++)
		event_close(&leader[i]);
	event_break_group(leader);
}

/*
 * A thread and its new child may trade their events at a switch, and a member cannot then join its
 * leader. They never do while the thread has an event on that PMU that is not inherited.
 */
static void anchor_group(struct live_event *anchors, const struct live_event *leader,
			 const struct target *target)
{
	const struct perf_event_attr attr = { .size = PERF_ATTR_SIZE_VER7,
					      .type = leader->attr.type,
					      .config = leader->attr.config,
					      .disabled = 1,
					      .exclude_kernel = 1 };

	if (leader->group_size < 2 || target->kind != TARGET_TASKS || !target->inherit)
		return;
	allow_more_descriptors();
	vec_each(thread, &target->threads)
		vec_push(&anchors->handles,
			 (struct event_handle){ open_one(&attr, thread->tid, ANY_CPU, -1) });
}

struct error *events_open(struct event_list *list, const struct target *target, bool on_exec)
{
	scoped(event_close) struct live_event anchors = { 0 };

	events_spread_cgroup(list);
	TRY(events_check_cgroups(list, target));
	for (size_t next = 0; next < list->all.count;) {
		struct live_event *event = &list->all.items[next++], *leader = event_leader(event);

		if (event->is_open || (event->is_member && !leader->is_open))
			continue;
		anchor_group(&anchors, event, target);

		struct error *error = open_event(event, target, on_exec);

		if (!error)
			continue;
		if (event->is_member && event->is_weak) {
			break_weak_group(leader);
			next = (size_t)(leader - list->all.items);
		} else if (!event->is_optional ||
			   (error->code != EOPNOTSUPP && error->code != EACCES)) {
			return error;
		}
		error_free(error);
	}
	return NULL;
}

/* Members follow their leader. */
static void tell_leader(const struct live_event *event, unsigned long request)
{
	vec_each(handle, &event->handles)
		if (!event->is_member && handle->fd >= 0)
			ioctl(handle->fd, request, 0);
}

void events_enable(const struct event_list *list)
{
	vec_each(event, &list->all)
		if (!event->is_off)
			tell_leader(event, PERF_EVENT_IOC_ENABLE);
}

/* CPU-wide events are slow to stop, and calls that were recorded meanwhile would lack paths. */
static void disable(const struct event_list *list, bool only_those_off)
{
	for (int is_cpu_wide = 0; is_cpu_wide < 2; is_cpu_wide++)
		vec_each(event, &list->all)
			if (event->is_cpu_wide == is_cpu_wide && (event->is_off || !only_those_off))
				tell_leader(event, PERF_EVENT_IOC_DISABLE);
}

void events_disable(const struct event_list *list)
{
	disable(list, false);
}

void events_disable_those_off(const struct event_list *list)
{
	disable(list, true);
}

void events_close(struct event_list *list)
{
	vec_each(event, &list->all)
		event_close(event);
}

bool events_available(const char *text)
{
	scoped(events_free) struct event_list list = { 0 };
	scoped(target_free) struct target self = { 0 };

	events_parse_optional(&list, text);
	error_free(target_resolve(&(struct target_options){ 0 }, getpid(), false, &self)
			   ?: events_open(&list, &self, false));
	vec_each(event, &list.all)
		if (event->is_open)
			return true;
	return false;
}
