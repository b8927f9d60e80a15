#include "capture/inner_tids.h"

#include <sys/stat.h>

#include "capture/kernel_files.h"

#define NAMESPACE_SHIFT 32

/* Its id in each namespace, from dwell's inwards, with tabs between; NULL if it has gone. */
static char *nested_ids(pid_t tid)
{
	autofree char *status = kernel_text("/proc/%d/status", tid);

	return kernel_text_field(status, "NSpid");
}

static uint32_t last_id(const char *ids)
{
	return (uint32_t)strtoul(strrchr(ids, '\t') ?: ids, NULL, 10);
}

pid_t innermost_pid(pid_t pid)
{
	autofree char *ids = nested_ids(pid);

	return ids ? (pid_t)last_id(ids) : 0;
}

/* The namespace's inode above the thread's id there; 0 if it is dwell's, or the thread has gone. */
static uint64_t inner_key(pid_t tid)
{
	autofree char *ids = nested_ids(tid);
	autofree char *path = xasprintf("/proc/%d/ns/pid", tid);
	struct stat namespace;

	if (!ids || !strchr(ids, '\t') || stat(path, &namespace))
		return 0;
	return (uint64_t) namespace.st_ino << NAMESPACE_SHIFT | last_id(ids);
}

static void learn(struct inner_tids *self, pid_t tid)
{
	/* NOLINTNEXTLINE(performance-no-int-to-ptr): the table holds a number */
	intmap_put(&self->found, inner_key(tid), (void *)(uintptr_t)tid);
}

static pid_t recall(const struct inner_tids *self, uint64_t key)
{
	pid_t tid = (pid_t)(uintptr_t)intmap_get(&self->found, key);

	return tid && inner_key(tid) == key ? tid : 0;
}

pid_t inner_tids_find(struct inner_tids *self, struct target_thread viewer, uint32_t inner,
		      const struct target *others)
{
	uint64_t namespace = inner_key(viewer.tid) >> NAMESPACE_SHIFT;
	uint64_t key = namespace << NAMESPACE_SHIFT | inner;
	pid_t tid = namespace ? recall(self, key) : (pid_t)inner;

	if (tid)
		return tid;

	pid_list siblings = process_threads(viewer.pid);
	thread_list threads = others ? target_threads_now(others) : (thread_list){ 0 };

	intmap_free(&self->found);
	vec_each(sibling, &siblings)
		learn(self, *sibling);
	vec_each(thread, &threads)
		learn(self, thread->tid);
	vec_free(&siblings);
	vec_free(&threads);
	return recall(self, key);
}

void inner_tids_free(struct inner_tids *self)
{
	intmap_free(&self->found);
}
