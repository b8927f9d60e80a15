#include "rewrite/record/contained_jits.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <unistd.h>

#include "base/files.h"
#include "capture/inner_tids.h"
#include "symbols/jit_places.h"

/* Others may write in the folder, and the copy will be trusted. */
static void try_to_open(struct contained_file *file, const char *name)
{
	scoped(close_fd) int place = openat(file->folder, name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
	autofree char *link = xasprintf("/proc/self/fd/%d", place);
	struct stat status;

	if (place >= 0 && !fstat(place, &status) && S_ISREG(status.st_mode) &&
	    (status.st_uid == file->user || status.st_uid == geteuid()))
		file->fd = open(link, O_RDONLY | O_CLOEXEC);
}

static void look_for_map(struct contained_file *file)
{
	autofree char *path = perf_map_path(file->inner_pid);

	try_to_open(file, strrchr(path, '/') + 1);
}

/* Its folder is -1 if the process has gone, or is not the recorder's to look into. */
static struct contained_file file_in(int32_t pid, const char *folder)
{
	autofree char *process = xasprintf("/proc/%d", pid);
	autofree char *place = xasprintf("%s/root%s", process, folder);
	struct contained_file file = { pid, .folder = -1, .fd = -1 };
	struct stat status;

	if (!stat(process, &status)) {
		file.user = status.st_uid;
		file.folder = open(place, O_PATH | O_DIRECTORY | O_CLOEXEC);
	}
	return file;
}

void contained_jits_see_code(struct contained_jits *jits, int32_t pid)
{
	struct contained_file file = file_in(pid, "/tmp");

	file.inner_pid = innermost_pid(pid);
	if (file.folder < 0 || !file.inner_pid ||
	    (file.inner_pid == pid && is_file_at(file.folder, "/tmp"))) {
		close_fd(&file.folder);
		return;
	}
	file.recorded_path = perf_map_path(pid);
	look_for_map(&file);
	vec_push(&jits->files, file);
}

void contained_jits_see_dump(struct contained_jits *jits, int32_t pid, const char *path)
{
	const char *slash = strrchr(path, '/');
	autofree char *folder = xasprintf("%.*s/", (int)(slash - path), path);
	struct contained_file file = file_in(pid, folder);

	try_to_open(&file, slash + 1);
	close_fd(&file.folder);
	file.folder = -1;
	/* The next container's process may have the same pid there, and write over it. */
	if (file.fd < 0 || (is_file_at(file.fd, path) && innermost_pid(pid) == pid)) {
		close_fd(&file.fd);
		return;
	}
	file.recorded_path = xstrdup(path);
	vec_push(&jits->files, file);
}

void contained_jits_look(struct contained_jits *jits, bool is_last, contained_file_keeper *keep,
			 void *self)
{
	size_t left = 0;

	vec_each(file, &jits->files) {
		bool is_over = is_last || (kill(file->pid, 0) && errno == ESRCH);

		if (file->fd < 0)
			look_for_map(file);
		/* A folder that is held cannot be unmounted. */
		if (is_over || file->fd >= 0) {
			close_fd(&file->folder);
			file->folder = -1;
		}
		if (!is_over) {
			jits->files.items[left++] = *file;
			continue;
		}
		if (file->fd >= 0)
			keep(self, file->pid, file->recorded_path, file->fd);
		free(file->recorded_path);
	}
	jits->files.count = left;
	if (is_last)
		vec_free(&jits->files);
}
