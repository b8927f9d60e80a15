#include "capture/open_files.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/files.h"
#include "base/text.h"
#include "capture/kernel_files.h"
#include "capture/socket_names.h"

/* One reading of one process. */
struct file_reading {
	pid_t pid;
	int pidfd; /* -1 if its sockets cannot be asked */
	bool has_tried_pidfd;
	struct intmap *earlier_sockets, settled_sockets;
};

static char *network_cgroups(pid_t pid)
{
	autofree char *groups = kernel_text("/proc/%d/cgroup", pid);
	scoped(outbuf_free) struct outbuf found = { 0 };

	for (char *rest = groups, *line; (line = strsep(&rest, "\n"));)
		if (strstr(line, "net_cls") || strstr(line, "net_prio"))
			out_text(&found, line);
	return xstrdup(outbuf_string(&found));
}

/* A socket takes the traffic class and priority of whoever receives a descriptor for it. */
static int open_pidfd(pid_t pid)
{
	autofree char *theirs = network_cgroups(pid), *ours = network_cgroups(getpid());

	return strcmp(theirs, ours) ? -1 : (int)syscall(SYS_pidfd_open, pid, 0);
}

static char *ask_socket(struct file_reading *reading, uint32_t fd, uint64_t inode, bool *is_settled)
{
	struct stat status;

	if (!reading->has_tried_pidfd)
		reading->pidfd = open_pidfd(reading->pid);
	reading->has_tried_pidfd = true;
	if (reading->pidfd < 0)
		return NULL;

	scoped(close_fd) int copy = (int)syscall(SYS_pidfd_getfd, reading->pidfd, fd, 0);

	if (copy < 0 || fstat(copy, &status) || !S_ISSOCK(status.st_mode) || status.st_ino != inode)
		return NULL;
	return socket_name(copy, inode, is_settled);
}

static char *name_socket(struct file_reading *reading, uint32_t fd, uint64_t inode)
{
	char *name = intmap_get(&reading->settled_sockets, inode)
			     ?: intmap_remove(reading->earlier_sockets, inode);
	bool is_settled = name;

	name = name ?: ask_socket(reading, fd, inode, &is_settled);
	if (!is_settled)
		return name ?: xstrdup("[socket]");
	intmap_put(&reading->settled_sockets, inode, name);
	return xstrdup(name);
}

static char *name_link(struct file_reading *reading, uint32_t fd, const char *link)
{
	const char *rest;

	if ((rest = after_prefix(link, "socket:[")))
		return name_socket(reading, fd, strtoull(rest, NULL, 10));
	if ((rest = after_prefix(link, "pipe:[")))
		return xasprintf("[pipe %s", rest);
	if (!strcmp(link, "anon_inode:[eventpoll]"))
		return xstrdup("[epoll]");
	if ((rest = after_prefix(link, "anon_inode:")))
		return *rest == '[' ? xstrdup(rest) : xasprintf("[%s]", rest);
	return xstrdup(link);
}

static enum descriptor_on_exec read_on_exec(pid_t pid, uint32_t fd)
{
	autofree char *text = kernel_text("/proc/%d/fdinfo/%" PRIu32, pid, fd);
	autofree char *flags = kernel_text_field(text, "flags");

	if (!flags)
		return ON_EXEC_UNKNOWN;
	return strtoul(flags, NULL, 8) & O_CLOEXEC ? ON_EXEC_CLOSED : ON_EXEC_KEPT;
}

void open_files_free(struct open_files *files)
{
	vec_each(file, &files->all)
		free(file->name);
	vec_free(&files->all);
	intmap_each(slot, &files->settled_sockets)
		free(slot->value);
	intmap_free(&files->settled_sockets);
}

void open_files_read(struct open_files *files, pid_t pid, bool with_on_exec)
{
	autofree char *path = xasprintf("/proc/%d/fd", pid);
	struct file_reading reading = { pid, -1, .earlier_sockets = &files->settled_sockets };
	struct open_files now = { 0 };
	DIR *folder = opendir(path);

	for (const struct dirent *entry; folder && (entry = readdir(folder));) {
		uint32_t fd = (uint32_t)strtoul(entry->d_name, NULL, 10);
		char link[PATH_MAX];
		ssize_t size = *entry->d_name == '.' ? -1
						     : readlinkat(dirfd(folder), entry->d_name,
								  link, sizeof(link));

		if (size <= 0 || (size_t)size == sizeof(link))
			continue;
		link[size] = '\0';
		vec_push(&now.all,
			 (struct open_file){ fd,
					     with_on_exec ? read_on_exec(pid, fd) : ON_EXEC_UNKNOWN,
					     name_link(&reading, fd, link) });
	}
	if (folder)
		closedir(folder);
	close_fd(&reading.pidfd);
	open_files_free(files);
	now.settled_sockets = reading.settled_sockets;
	*files = now;
}
