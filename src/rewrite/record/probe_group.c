#include "rewrite/record/probe_group.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/text.h"
#include "capture/probe_definitions.h"
#include "capture/process_stat.h"
#include "capture/tracefs.h"
#include "format/call_events.h"

enum {
	/* A dying process closes its events some time after its other descriptors. */
	RETRY_US = 10000,
	MOST_TRIES = 1000,
};

/* The name of that process's group; NULL if it has ended. */
static char *group_name_of(pid_t pid)
{
	struct process_stat stat;

	if (!process_stat_read(pid, &stat) || stat.state == 'Z')
		return NULL;
	return xasprintf(CALL_PROBE_GROUP "%d_%" PRIu64, pid, stat.start);
}

static bool is_abandoned(const char *group)
{
	const char *numbers = after_prefix(group, CALL_PROBE_GROUP);

	if (!numbers || !strchr(numbers, '_') || numbers[strspn(numbers, "0123456789_")])
		return false;

	autofree char *living = group_name_of((pid_t)strtol(numbers, NULL, 10));

	return !living || strcmp(living, group) != 0;
}

/* Removes the named group, or with NULL those that are abandoned. False if any was in use. */
static bool remove_groups(const char *name)
{
	scoped(names_free) name_list tracepoints = { 0 };
	bool is_done = true;

	/* Reading uprobe_events instead can skip lines while others remove theirs. */
	error_free(tracefs_match(name ?: CALL_PROBE_GROUP "*", "*", &tracepoints));
	vec_each(tracepoint, &tracepoints) {
		char *event = *tracepoint;
		const char *group = strsep(&event, ":");

		if (!name && !is_abandoned(group))
			continue;

		struct error *error = probe_remove(USER_PROBES, group, event);

		is_done &= !error || error->code != EBUSY;
		error_free(error);
	}
	return is_done;
}

static void remove_patiently(const char *name)
{
	for (int tries = 0; !remove_groups(name) && tries < MOST_TRIES; tries++)
		usleep(RETRY_US);
}

/* It leaves the recorder's session and descriptors, so that nobody signals it or waits for it. */
static _Noreturn void sweep_after_death(const char *name, int lifeline)
{
	sigset_t all;
	char byte;

	sigfillset(&all);
	sigprocmask(SIG_SETMASK, &all, NULL);
	setsid();
	prctl(PR_SET_NAME, "probe-sweeper");
	dup2(lifeline, STDIN_FILENO);
	closefrom(STDIN_FILENO + 1);
	if (!TEMP_FAILURE_RETRY(read(STDIN_FILENO, &byte, sizeof(byte))))
		remove_patiently(name);
	_exit(0);
}

struct error *probe_group_open(struct probe_group *group)
{
	int ends[2];

	TRY(probes_check(USER_PROBES));
	remove_groups(NULL);
	autofree char *name = group_name_of(getpid());

	if (!name)
		return error_new("probes are named after dwell's process, which /proc lacks");
	if (pipe2(ends, O_CLOEXEC))
		return error_errno("cannot start the process that removes probes");

	pid_t sweeper = fork();

	if (!sweeper)
		sweep_after_death(name, ends[0]);

	struct error *error =
		sweeper < 0 ? error_errno("cannot start the process that removes probes") : NULL;

	close(ends[0]);
	if (error)
		close(ends[1]);
	else
		*group = (struct probe_group){ xstrdup(name), sweeper, ends[1] };
	return error;
}

void probe_group_close(struct probe_group *group)
{
	if (!group->name)
		return;
	/* If another tool has opened the probes, the sweeper stays on to try for a while. */
	if (remove_groups(group->name)) {
		kill(group->sweeper, SIGKILL);
		TEMP_FAILURE_RETRY(waitpid(group->sweeper, NULL, 0));
	}
	close(group->lifeline);
	free(group->name);
	*group = (struct probe_group){ 0 };
}
