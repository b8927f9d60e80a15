#include "capture/target.h"

#include <limits.h>
#include <pwd.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/hash.h"
#include "capture/kernel_files.h"

bool task_read(pid_t tid, struct task_status *task)
{
	autofree char *status = kernel_text("/proc/%d/status", tid);
	autofree char *comm = kernel_text("/proc/%d/comm", tid);
	autofree char *pid = kernel_text_field(status, "Tgid");
	autofree char *parent = kernel_text_field(status, "PPid");
	autofree char *state = kernel_text_field(status, "State");

	if (!comm || !pid || !parent || !state)
		return false;
	*task = (struct task_status){ .thread = { .pid = (pid_t)strtol(pid, NULL, 10), .tid = tid },
				      .parent = (pid_t)strtol(parent, NULL, 10),
				      .state = *state,
				      .has_exited = *state == 'Z' || *state == 'X' };
	snprintf(task->thread.comm, sizeof(task->thread.comm), "%s", comm);
	return true;
}

static pid_list numbered_entries(name_list names)
{
	pid_list pids = { 0 };

	vec_each(name, &names) {
		pid_t pid = (pid_t)strtol(*name, NULL, 10);

		if (pid > 0)
			vec_push(&pids, pid);
	}
	names_free(&names);
	return pids;
}

pid_list process_threads(pid_t pid)
{
	return numbered_entries(kernel_folder("/proc/%d/task", pid));
}

static void add_children(pid_list *family, pid_t pid, struct intmap *seen)
{
	pid_list tids = process_threads(pid);

	vec_each(tid, &tids) {
		autofree char *text = kernel_text("/proc/%d/task/%d/children", pid, *tid);
		pid_t child;

		for (char *at = text; at && (child = (pid_t)strtol(at, &at, 10));)
			if (!intmap_put(seen, (uint32_t)child, seen))
				vec_push(family, child);
	}
	vec_free(&tids);
}

/* The target's processes, and then their descendants, but for dwell and the earlier children. */
static pid_list family_of(const struct target *target)
{
	scoped(intmap_free) struct intmap seen = { 0 };
	pid_list family = { 0 };

	intmap_put(&seen, (uint32_t)getpid(), &seen);
	vec_each(pid, &target->earlier_children)
		intmap_put(&seen, (uint32_t)*pid, &seen);
	vec_each(pid, &target->processes) {
		intmap_put(&seen, (uint32_t)*pid, &seen);
		vec_push(&family, *pid);
	}
	for (size_t i = 0; i < family.count; i++)
		add_children(&family, family.items[i], &seen);
	return family;
}

static int compare_pids(const void *a, const void *b)
{
	return ORDER(*(const pid_t *)a, *(const pid_t *)b);
}

static bool is_running(pid_t tid)
{
	struct task_status task;

	return task_read(tid, &task) && !task.has_exited;
}

static bool has_running_thread(pid_t pid)
{
	pid_list tids = process_threads(pid);
	bool has_one = false;

	for (size_t i = 0; i < tids.count && !has_one; i++)
		has_one = is_running(tids.items[i]);
	vec_free(&tids);
	return has_one;
}

static void find_earlier_children(struct target *target)
{
	vec_sort_distinct(&target->processes, compare_pids);

	pid_list family = family_of(target);

	for (size_t i = target->processes.count; i < family.count; i++)
		if (has_running_thread(family.items[i]))
			vec_push(&target->earlier_children, family.items[i]);
	vec_free(&family);
}

static void add_thread(struct target *target, pid_t tid)
{
	struct task_status task;

	if (task_read(tid, &task))
		vec_push(&target->threads, task.thread);
}

static void add_process(struct target *target, pid_t pid)
{
	pid_list tids = process_threads(pid);
	size_t before = target->threads.count;

	vec_each(tid, &tids)
		add_thread(target, *tid);
	vec_free(&tids);
	if (target->threads.count > before) /* `pid` may be that of any of its threads. */
		vec_push(&target->processes, vec_last(&target->threads).pid);
}

static struct error *add_tasks(struct target *target, const char *list, const char *kind,
			       void (*add)(struct target *target, pid_t id))
{
	for (const char *at = list; at;) {
		size_t before = target->threads.count;
		char *end;
		long id = strtol(at, &end, 10);

		if (id <= 0 || id > INT_MAX || (*end && *end != ','))
			return error_new("'%s' is not a list of %s ids", list, kind);
		add(target, (pid_t)id);
		if (target->threads.count == before)
			return error_new("there is no %s %ld", kind, id);
		at = *end ? end + 1 : NULL;
	}
	return NULL;
}

/* A process that its user may not watch, such as one that was setuid, is root's in /proc. */
static struct error *add_processes_of(struct target *target, const char *user)
{
	char *end;
	unsigned long number = strtoul(user, &end, 10);
	bool is_number = end > user && !*end && number < UINT32_MAX;
	const struct passwd *account = is_number ? NULL : getpwnam(user);

	if (!is_number && !account)
		return error_new("there is no user '%s'", user);

	pid_list pids = numbered_entries(kernel_folder("/proc"));

	vec_each(pid, &pids) {
		autofree char *path = xasprintf("/proc/%d/status", *pid);
		struct stat status;

		if (*pid != getpid() && !stat(path, &status) &&
		    status.st_uid == (account ? account->pw_uid : number) &&
		    has_running_thread(*pid))
			add_process(target, *pid);
	}
	vec_free(&pids);
	return target->threads.count ? NULL : error_new("user %s has no processes", user);
}

static int compare_threads(const void *a, const void *b)
{
	return ORDER(((const struct target_thread *)a)->tid,
		     ((const struct target_thread *)b)->tid);
}

/* One that is forked meanwhile is a new child, which attach_complete() finds. */
static void adopt_earlier_children(struct target *target)
{
	vec_each(pid, &target->earlier_children)
		add_process(target, *pid);
	target->earlier_children.count = 0;
}

static struct error *resolve_threads(const struct target_options *options, pid_t workload,
				     struct target *target)
{
	if (options->descendants && !options->pids)
		return error_new("--descendants takes in those of the processes that -p names, "
				 "so it needs -p");
	if (options->user && (options->pids || options->tids || options->all_cpus))
		return error_new(
			"-u watches a user's processes, so it cannot go with -a, -p or -t");
	if (options->pids || options->tids || options->user) {
		if (options->all_cpus)
			return error_new("-a watches every process, so it cannot go with -p or -t");
		target->kind = TARGET_TASKS;
		TRY(add_tasks(target, options->pids, "process", add_process));
		TRY(add_tasks(target, options->tids, "thread", add_thread));
		if (options->user)
			TRY(add_processes_of(target, options->user));
		find_earlier_children(target);
		if (options->descendants)
			adopt_earlier_children(target);
		/* A thread named twice would be counted twice. */
		vec_sort_distinct(&target->threads, compare_threads);
		/* -t means these threads alone. */
		target->inherit = (options->pids || options->user) && !options->no_inherit;
	} else if (options->all_cpus || options->cpus || !workload) {
		target->kind = TARGET_CPUS;
		vec_push(&target->threads, (struct target_thread){ ANY_THREAD, ANY_THREAD });
	} else {
		struct task_status task = { .thread = { workload, workload } };

		task_read(workload, &task);
		target->kind = TARGET_WORKLOAD;
		vec_push(&target->threads, task.thread);
		vec_push(&target->processes, workload);
		target->inherit = !options->no_inherit;
	}
	return NULL;
}

struct error *target_resolve(const struct target_options *options, pid_t workload, bool on_each_cpu,
			     struct target *target)
{
	*target = (struct target){ 0 };
	TRY(resolve_threads(options, workload, target));
	if (options->cpus)
		return cpus_parse(options->cpus, &target->cpus) ?: cpus_check_online(&target->cpus);
	if (on_each_cpu || target->kind == TARGET_CPUS)
		return cpus_online(&target->cpus);
	vec_push(&target->cpus, ANY_CPU);
	return NULL;
}

struct target target_of_thread(struct target_thread *thread, const cpu_list *cpus)
{
	return (struct target){ TARGET_TASKS, *cpus, { thread, 1 }, .inherit = true };
}

struct target target_of_cpus(const cpu_list *cpus)
{
	static const struct target_thread any = { ANY_THREAD, ANY_THREAD };

	return (struct target){ TARGET_CPUS, *cpus, { (struct target_thread *)&any, 1 } };
}

pid_list target_processes_now(const struct target *target)
{
	if (target->kind == TARGET_CPUS)
		return numbered_entries(kernel_folder("/proc"));

	pid_list pids = target->inherit ? family_of(target) : (pid_list){ 0 };

	vec_each(thread, &target->threads)
		vec_push(&pids, thread->pid);
	vec_sort_distinct(&pids, compare_pids);
	return pids;
}

thread_list target_threads_now(const struct target *target)
{
	pid_list pids = target->inherit ? family_of(target) : (pid_list){ 0 };
	thread_list threads = { 0 };

	vec_each(pid, &pids) {
		pid_list tids = process_threads(*pid);

		vec_each(tid, &tids)
			vec_push(&threads, (struct target_thread){ *pid, *tid });
		vec_free(&tids);
	}
	vec_free(&pids);
	vec_each(thread, &target->threads)
		vec_push(&threads, (struct target_thread){ thread->pid, thread->tid });
	vec_sort_distinct(&threads, compare_threads);
	return threads;
}

bool target_has_ended(const struct target *target)
{
	if (target->kind != TARGET_TASKS)
		return false;
	vec_each(thread, &target->threads)
		if (is_running(thread->tid))
			return false;
	vec_each(pid, &target->processes)
		if (target->inherit && has_running_thread(*pid))
			return false;
	return true;
}

void target_free(struct target *target)
{
	vec_free(&target->cpus);
	vec_free(&target->threads);
	vec_free(&target->processes);
	vec_free(&target->earlier_children);
}
