#include "rewrite/record/runtime_files.h"

#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <signal.h>
#include <unistd.h>

#include "base/files.h"
#include "base/text.h"
#include "capture/host_description.h"
#include "capture/side_records.h"
#include "symbols/file_origin.h"

#define MAP_PATH(pid) "/tmp/perf-" pid ".map"

enum {
	LONGEST_ARGUMENTS = 4 << 20,
	PYTHON_LINE_START = 48, /* an address, a size and "py::" */
};

struct runtime_process {
	pid_t pid;
	bool runs[RUNTIME_KIND_COUNT];
	bool wants_map, wants_logs; /* by its own arguments */
	uint64_t end_time; /* no earlier than its last thread's; 0 if none was seen to end */
	char *folder;	   /* where Node.js began, and so writes its logs; or NULL */
};

void runtime_files_init(struct runtime_files *files, const struct runtime_support *support,
			pid_t command)
{
	*files = (struct runtime_files){ support, command, machine_time(CLOCK_REALTIME_COARSE) };
	if (glob(MAP_PATH("*"), GLOB_NOSORT, NULL, &files->earlier_maps) == GLOB_NOSPACE)
		out_of_memory();
}

void runtime_files_free(struct runtime_files *files)
{
	intmap_each(slot, &files->processes) {
		struct runtime_process *process = slot->value;

		free(process->folder);
		free(process);
	}
	intmap_free(&files->processes);
	globfree(&files->earlier_maps);
}

static struct runtime_process *process_of(struct runtime_files *files, uint32_t pid)
{
	struct runtime_process *process = intmap_get(&files->processes, pid);

	if (!process) {
		process = xcalloc(1, sizeof(*process));
		process->pid = (pid_t)pid;
		intmap_put(&files->processes, pid, process);
	}
	return process;
}

static void read_wishes(struct runtime_process *process, enum runtime_kind kind)
{
	autofree char *path = xasprintf("/proc/%d/cmdline", process->pid);
	scoped(outbuf_free) struct outbuf arguments = { 0 };

	error_free(read_file(path, LONGEST_ARGUMENTS, &arguments));
	for (size_t i = 0; i < arguments.size; i++)
		arguments.data[i] = arguments.data[i] ?: ' ';

	const char *line = outbuf_string(&arguments);

	process->wants_map |= runtime_options_decide(kind, line);
	process->wants_logs |= strstr(line, " --prof ") || strstr(line, " --log-all") ||
			       strstr(line, " --log-code") || strstr(line, " --log-deopt");
}

static void see_map(struct runtime_files *files, const struct mmap2_head *map)
{
	enum runtime_kind kind = runtime_kind_of_file((const char *)(map + 1));

	if (kind == RUNTIME_KIND_COUNT || !files->support->is_on[kind])
		return;

	bool has_added_words = kind == RUNTIME_JAVA && files->support->is_java_command;

	if (has_added_words && (pid_t)map->pid != files->command)
		return;

	struct runtime_process *process = process_of(files, map->pid);

	if (!has_added_words)
		read_wishes(process, kind);
	if (kind == RUNTIME_NODE && !process->folder) {
		autofree char *link = xasprintf("/proc/%d/cwd", process->pid);

		process->folder = real_path(link);
	}
	process->runs[kind] = true;
	/* Whether Python has such support shows only by its map. */
	files->has_run[kind] |= kind != RUNTIME_PYTHON;
}

/* Of the three, only Python goes on running in a forked child. */
static void see_fork(struct runtime_files *files, const struct task_head *task)
{
	const struct runtime_process *parent = intmap_get(&files->processes, task->parent_pid);

	if (parent && parent->runs[RUNTIME_PYTHON] && !parent->wants_map)
		process_of(files, task->pid)->runs[RUNTIME_PYTHON] = true;
}

void runtime_files_see_record(struct runtime_files *files, const struct perf_event_header *header)
{
	const struct task_head *task = container_of(header, const struct task_head, header);
	struct runtime_process *process;

	if (!files->support)
		return;
	if (header->type == PERF_RECORD_MMAP2)
		see_map(files, container_of(header, const struct mmap2_head, header));
	else if (header->type == PERF_RECORD_FORK)
		see_fork(files, task);
	else if (header->type == PERF_RECORD_EXIT && task->pid == task->tid &&
		 (process = intmap_get(&files->processes, task->pid)))
		process->end_time = machine_time(CLOCK_REALTIME);
}

static bool is_written_by(const struct runtime_files *files, const struct runtime_process *process,
			  const char *path)
{
	struct stat status;

	return !lstat(path, &status) && S_ISREG(status.st_mode) && status.st_uid == geteuid() &&
	       timespec_ns(status.st_mtim) >= files->start_time &&
	       timespec_ns(status.st_mtim) <= (process->end_time ?: UINT64_MAX);
}

static bool was_there_before(const struct runtime_files *files, const char *path)
{
	for (size_t i = 0; i < files->earlier_maps.gl_pathc; i++)
		if (!strcmp(files->earlier_maps.gl_pathv[i], path))
			return true;
	return false;
}

/* A child of Python's may have run another program, with a map of its own. */
static bool is_map_of_python(const char *path)
{
	char start[PYTHON_LINE_START + 1] = "";

	for (size_t size = PYTHON_LINE_START; size && !read_file_start(path, start, size);)
		size--;
	return strstr(start, " py::");
}

/* V8 opens one for each isolate whenever it writes a perf map, and NODE_OPTIONS cannot stop it. */
static void remove_logs(const struct runtime_files *files, const struct runtime_process *process)
{
	const char *path = process->folder ?: ".";
	autofree char *pattern = xasprintf("isolate-0x*-%d-v8.log", process->pid);
	DIR *folder = opendir(path);

	for (const struct dirent *entry; folder && (entry = readdir(folder));) {
		if (fnmatch(pattern, entry->d_name, 0))
			continue;

		autofree char *log = xasprintf("%s/%s", path, entry->d_name);

		if (is_written_by(files, process, log))
			unlink(log);
	}
	if (folder)
		closedir(folder);
}

/* Returns whether it leaves a map that dwell caused. */
static bool finish_process(struct runtime_files *files, const struct runtime_process *process,
			   bool are_names_recorded)
{
	autofree char *map = xasprintf(MAP_PATH("%d"), process->pid);
	bool is_gone = kill(process->pid, 0) && errno == ESRCH;

	if (process->wants_map)
		return false;
	if (is_gone && process->runs[RUNTIME_NODE] && !process->wants_logs)
		remove_logs(files, process);
	if (!is_written_by(files, process, map))
		return false;
	if (process->runs[RUNTIME_PYTHON] && is_map_of_python(map))
		files->has_run[RUNTIME_PYTHON] = true;
	else if (!process->runs[RUNTIME_NODE] && !process->runs[RUNTIME_JAVA])
		return false;
	return !was_there_before(files, map) && (!is_gone || !are_names_recorded || unlink(map));
}

void runtime_files_finish(struct runtime_files *files, bool are_names_recorded,
			  struct outbuf *account)
{
	size_t left = 0;
	pid_t example = 0;

	intmap_each(slot, &files->processes) {
		const struct runtime_process *process = slot->value;

		if (finish_process(files, process, are_names_recorded)) {
			example = MAX(example, process->pid);
			left++;
		}
	}
	for (enum runtime_kind kind = 0; kind < RUNTIME_KIND_COUNT; kind++) {
		if (!files->has_run[kind])
			continue;
		out_text(account, account->size ? " and " : "turned on the perf map of ");
		runtime_support_describe(files->support, kind, account);
	}
	if (!left)
		return;
	out_printf(account, ", and left " MAP_PATH("%d"), example);
	if (left > 1)
		out_printf(account, " and %zu more", left - 1);
	out_text(account, are_names_recorded ? " to what still runs"
					     : ", as the recording does not hold all names");
}
