#include "capture/target.h"

#include <limits.h>
#include <stdio.h>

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
				      .has_exited = *state == 'Z' || *state == 'X' };
	snprintf(task->thread.comm, sizeof(task->thread.comm), "%s", comm);
	return true;
}

static void add_thread(struct target *target, pid_t tid)
{
	struct task_status task;

	if (task_read(tid, &task))
		vec_push(&target->threads, task.thread);
}

static void add_process(struct target *target, pid_t pid)
{
	scoped(names_free) name_list tids = kernel_folder("/proc/%d/task", pid);

	vec_each(tid, &tids)
		add_thread(target, (pid_t)strtol(*tid, NULL, 10));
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

static int compare_threads(const void *a, const void *b)
{
	return ORDER(((const struct target_thread *)a)->tid,
		     ((const struct target_thread *)b)->tid);
}

static struct error *resolve_threads(const struct target_options *options, pid_t workload,
				     struct target *target)
{
	if (options->pids || options->tids) {
		if (options->all_cpus)
			return error_new("-a watches every process, so it cannot go with -p or -t");
		target->kind = TARGET_TASKS;
		TRY(add_tasks(target, options->pids, "process", add_process));
		TRY(add_tasks(target, options->tids, "thread", add_thread));
		/* A thread named twice would be counted twice. */
		vec_sort_distinct(&target->threads, compare_threads);
		/* -t means these threads alone. */
		target->inherit = options->pids && !options->no_inherit;
	} else if (options->all_cpus || options->cpus || !workload) {
		target->kind = TARGET_CPUS;
		vec_push(&target->threads, (struct target_thread){ ANY_THREAD, ANY_THREAD });
	} else {
		struct task_status task = { .thread = { workload, workload } };

		task_read(workload, &task);
		target->kind = TARGET_WORKLOAD;
		vec_push(&target->threads, task.thread);
		target->inherit = !options->no_inherit;
	}
	return NULL;
}

static struct error *choose_cpus(const char *text, cpu_list *cpus)
{
	cpu_list online = { 0 };
	struct error *error = cpus_parse(text, cpus) ?: cpus_online(&online);

	vec_each(cpu, cpus)
		if (!error && !cpus_contain(&online, *cpu))
			error = error_new("there is no CPU %d online", *cpu);
	vec_free(&online);
	return error;
}

struct error *target_resolve(const struct target_options *options, pid_t workload, bool on_each_cpu,
			     struct target *target)
{
	*target = (struct target){ 0 };
	TRY(resolve_threads(options, workload, target));
	if (options->cpus)
		return choose_cpus(options->cpus, &target->cpus);
	if (on_each_cpu || target->kind == TARGET_CPUS)
		return cpus_online(&target->cpus);
	vec_push(&target->cpus, ANY_CPU);
	return NULL;
}

bool target_has_ended(const struct target *target)
{
	struct task_status task;

	if (target->kind != TARGET_TASKS)
		return false;
	vec_each(thread, &target->threads)
		if (task_read(thread->tid, &task) && !task.has_exited)
			return false;
	return true;
}

void target_free(struct target *target)
{
	vec_free(&target->cpus);
	vec_free(&target->threads);
}
