#include "capture/probe_definitions.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "capture/tracefs.h"

static const struct {
	const char *file, *noun, *option;
} lists[] = {
	[USER_PROBES] = { "uprobe_events", "uprobes", "CONFIG_UPROBE_EVENTS" },
	[KERNEL_PROBES] = { "kprobe_events", "kprobes", "CONFIG_KPROBE_EVENTS" },
};

static struct error *with_code(int code, struct error *error)
{
	error->code = code;
	return error;
}

static struct error *needs_root(enum probe_list list)
{
	return with_code(EACCES, error_new("this user may not define %s: that takes root, or the "
					   "right to write tracefs's %s",
					   lists[list].noun, lists[list].file));
}

static struct error *open_list(enum probe_list list, int flags, int *fd)
{
	const char *root;
	struct error *error = tracefs_root(&root);

	if (error && (error->code == EACCES || error->code == EPERM)) {
		error_free(error);
		return needs_root(list);
	}
	TRY(error);
	autofree char *path = xasprintf("%s/%s", root, lists[list].file);

	*fd = open(path, flags | O_CLOEXEC);
	if (*fd >= 0)
		return NULL;
	if (errno == ENOENT)
		return with_code(EOPNOTSUPP, error_new("this kernel has no %s: it needs %s",
						       lists[list].noun, lists[list].option));
	return errno == EACCES ? needs_root(list) : error_errno("cannot open %s", path);
}

struct error *probes_check(enum probe_list list)
{
	int fd;

	TRY(open_list(list, O_WRONLY | O_APPEND, &fd));
	close(fd);
	return NULL;
}

/* Leaves the kernel's errno in `*refusal`, or 0. */
static struct error *append(enum probe_list list, const char *line, int *refusal)
{
	int fd;

	/* The kernel would take what follows a newline for another command. */
	if (strchr(line, '\n'))
		return error_new("a probe's definition cannot hold a newline");
	TRY(open_list(list, O_WRONLY | O_APPEND, &fd));
	*refusal = write(fd, line, strlen(line)) < 0 ? errno : 0;
	close(fd);
	return NULL;
}

/* An entry of the log is "[TIME] PART: error: REASON", and then "  Command: LINE". */
static char *logged_reason(const char *line)
{
	const char *root, *reason = NULL;
	struct error *error = tracefs_root(&root);
	autofree char *log = error ? NULL : kernel_text("%s/error_log", root);
	autofree char *command = xasprintf("\n  Command: %s\n", line);

	error_free(error);
	for (char *at = log; at && (at = strstr(at, "error: ")); at++)
		if (!strncmp(strchrnul(at, '\n'), command, strlen(command)))
			reason = at + strlen("error: ");
	return reason ? xasprintf("%.*s", (int)strcspn(reason, "\n"), reason) : NULL;
}

struct error *probe_define(enum probe_list list, const char *line)
{
	int refusal;

	TRY(append(list, line, &refusal));
	if (!refusal)
		return NULL;

	autofree char *reason = logged_reason(line);

	return with_code(refusal, error_new("the kernel refused the probe '%s': %s", line,
					    reason ?: strerror(refusal)));
}

struct error *uprobe_define(const struct uprobe_definition *probe)
{
	/* The kernel splits a line at spaces and ends it at '#', and has no quoting. */
	bool needs_alias = strpbrk(probe->path, " \t\n\v\f\r\xa0#") || *probe->path != '/';
	int fd = needs_alias ? open(probe->path, O_PATH | O_CLOEXEC) : -1;

	if (needs_alias && fd < 0)
		return error_errno("cannot open %s", probe->path);

	autofree char *alias = xasprintf("/proc/self/fd/%d", fd);
	autofree char *semaphore = xasprintf("(0x%" PRIx64 ")", probe->semaphore);
	autofree char *line =
		xasprintf("%c:%s/%s %s:0x%" PRIx64 "%s%s%s", probe->is_return ? 'r' : 'p',
			  probe->group, probe->event, needs_alias ? alias : probe->path,
			  probe->offset, probe->semaphore ? semaphore : "",
			  probe->arguments ? " " : "", probe->arguments ?: "");
	struct error *error = probe_define(USER_PROBES, line);

	if (needs_alias)
		close(fd);
	return error;
}

struct error *probe_remove(enum probe_list list, const char *group, const char *event)
{
	autofree char *line = xasprintf("-:%s/%s", group, event);
	int refusal;

	/* With no event's name, the kernel would remove the whole group. */
	if (!*group || !*event)
		return with_code(ENOENT, error_new("a probe has a group and a name"));
	TRY(append(list, line, &refusal));
	errno = refusal;
	return refusal ? error_errno("cannot remove the probe %s:%s", group, event) : NULL;
}

struct error *probes_read(enum probe_list list, name_list *lines)
{
	int fd;

	TRY(open_list(list, O_RDONLY, &fd));
	autofree char *text = kernel_text("/proc/self/fd/%d", fd);
	struct error *error = text ? NULL : error_errno("cannot read %s", lists[list].file);

	close(fd);
	for (char *rest = text, *line; (line = strsep(&rest, "\n"));)
		if (*line)
			vec_push(lines, xstrdup(line));
	return error;
}
