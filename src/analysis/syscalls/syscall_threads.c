#include "analysis/syscalls/syscall_threads.h"

#include "arch/abi_values.h"

#define FOUR_GIB (UINT64_C(1) << 32)

static struct syscall_process *new_process(struct syscall_threads *threads, int32_t pid)
{
	struct syscall_process *process = arena_alloc(&threads->arena, sizeof(*process));

	process->directory = arena_alloc(&threads->arena, sizeof(*process->directory));
	process->directory->origin = process;
	vec_push(&threads->processes, process);
	intmap_put(&threads->by_pid, (uint32_t)pid, process);
	return process;
}

static struct syscall_process *process_of(struct syscall_threads *threads, int32_t pid)
{
	return intmap_get(&threads->by_pid, (uint32_t)pid) ?: new_process(threads, pid);
}

struct syscall_thread *syscall_threads_add(struct syscall_threads *threads,
					   const struct thread *thread)
{
	struct syscall_thread *added = arena_alloc(&threads->arena, sizeof(*added));

	added->process = process_of(threads, thread->pid);
	added->directory = added->process->directory;
	vec_extend(&threads->by_index, (size_t)thread->index + 1);
	threads->by_index.items[thread->index] = added;
	intmap_put(&threads->by_tid, (uint32_t)thread->tid, added);
	return added;
}

void syscall_threads_free(struct syscall_threads *threads)
{
	vec_each(thread, &threads->by_index)
		if (*thread)
			syscall_thread_exit(*thread, false);
	vec_each(process, &threads->processes)
		descriptors_release((*process)->descriptors);
	vec_free(&threads->by_index);
	vec_free(&threads->processes);
	intmap_free(&threads->by_tid);
	intmap_free(&threads->by_pid);
	arena_free(&threads->arena);
}

static void set_descriptors(struct descriptors **holder, struct descriptors *table)
{
	descriptors_release(*holder);
	*holder = table;
}

struct descriptors **syscall_thread_descriptors(struct syscall_thread *thread)
{
	struct syscall_process *process = thread->process;

	if (!thread->descriptors) {
		if (!process->descriptors)
			process->descriptors = descriptors_new();
		thread->descriptors = descriptors_share(process->descriptors);
	}
	return &thread->descriptors;
}

void syscall_thread_unshare_directory(struct syscall_threads *threads,
				      struct syscall_thread *thread)
{
	const struct working_directory *shared = thread->directory;

	thread->directory = arena_alloc(&threads->arena, sizeof(*shared));
	*thread->directory = *shared;
}

/* The flags of clone3 are not recorded, but only threads share these things in practice. */
static uint64_t clone_flags(const struct pending_call *parent, bool is_same_process)
{
	for (size_t i = 0; parent->is_open && i < SYSCALL_ARGUMENTS; i++)
		if (parent->call.type->signature->arguments[i].constants == CONSTANTS_CLONE)
			return parent->call.arguments[i];
	return is_same_process ? LINUX_CLONE_FILES | LINUX_CLONE_FS : 0;
}

static void inherit(struct syscall_threads *threads, struct syscall_thread *child,
		    struct syscall_thread *parent, uint64_t flags)
{
	set_descriptors(&child->descriptors,
			descriptors_inherit(*syscall_thread_descriptors(parent),
					    flags & LINUX_CLONE_FILES));
	child->directory = parent->directory;
	if (!(flags & LINUX_CLONE_FS))
		syscall_thread_unshare_directory(threads, child);
}

void syscall_threads_fork(struct syscall_threads *threads, const struct sample *fork)
{
	struct task_record task = record_task(&fork->record);
	struct syscall_thread *parent = intmap_get(&threads->by_tid, (uint32_t)task.parent_tid);
	struct syscall_process *old = process_of(threads, task.parent_pid);
	bool is_same_process = task.pid == task.parent_pid;
	/* A recorder describes what was running before it as forks, long after they happened. */
	bool is_real = !(fork->record.misc & PERF_RECORD_MISC_FORK_EXEC);
	struct syscall_thread *child = syscall_threads_get(threads, fork->thread);

	if (!is_real)
		return;
	if (task.pid == task.tid) {
		child->process = new_process(threads, task.pid);
		child->directory = child->process->directory;
		child->process->is_32_bit = old->is_32_bit;
		child->process->has_high_map = old->has_high_map;
	}
	if (parent && parent != child)
		inherit(threads, child, parent, clone_flags(&parent->pending, is_same_process));
}

static bool is_named(struct bytes path, const char *name)
{
	return path.size == strlen(name) && !memcmp(path.data, name, path.size);
}

/* No record says that a process is 32-bit, but the kernel maps its own pages low in one that is. */
void syscall_threads_map(struct syscall_threads *threads, const struct record *mmap)
{
	struct mmap_record map = record_mmap(mmap);
	struct syscall_process *process = process_of(threads, map.pid);

	/* Only files count, as any exec starts with a stack that lies high. */
	process->has_high_map |= map.start >= FOUR_GIB && (map.inode || map.build_id.size);
	process->is_32_bit |= map.start < FOUR_GIB &&
			      (is_named(map.path, VDSO_NAME) || is_named(map.path, "[sigpage]"));
	process->is_32_bit &= !process->has_high_map;
}

struct syscall_thread *syscall_thread_replacing(const struct syscall_thread *leader)
{
	struct syscall_thread *execing = leader->process->execing;

	if (!execing || execing == leader || !execing->pending.is_open)
		return NULL;
	return execing->pending.known->role == ROLE_EXEC ? execing : NULL;
}

void syscall_thread_replace(struct syscall_thread *leader, struct syscall_thread *execing)
{
	struct syscall_thread old = *leader;

	*leader = *execing;
	*execing = old;
	leader->process->execing = leader;
	syscall_thread_exit(execing, false);
}

void syscall_thread_exec(struct syscall_thread *thread)
{
	struct syscall_process *process = thread->process;

	process->is_32_bit = process->has_high_map = false;
	if (thread->descriptors)
		descriptors_exec(&thread->descriptors);
	set_descriptors(&process->descriptors, NULL);
}

void syscall_thread_exit(struct syscall_thread *thread, bool is_leader)
{
	outbuf_free(&thread->pending.text);
	set_descriptors(&thread->descriptors, NULL);
	if (is_leader)
		set_descriptors(&thread->process->descriptors, NULL);
}
