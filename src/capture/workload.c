#include "capture/workload.h"

#include <errno.h>
#include <poll.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "capture/host_description.h"

enum {
	STATUS_NOT_RUN = 127,
	STATUS_OF_SIGNAL = 128,
	/* Another reader of the signals may take the SIGCHLD, so do not wait on that alone. */
	REAP_PERIOD_MS = 100,
	PATIENCE_MS = 2000,
};

static bool is_ignored(int number)
{
	struct sigaction action;

	return sigaction(number, NULL, &action) == 0 && action.sa_handler == SIG_IGN;
}

struct error *run_signals_open(struct run_signals *signals)
{
	sigset_t set;

	/* If whoever started dwell ignored SIGCHLD, the workload's status would be thrown away. */
	signal(SIGCHLD, SIG_DFL);
	sigemptyset(&set);
	sigaddset(&set, SIGCHLD);
	sigaddset(&set, SIGINT);
	sigaddset(&set, SIGTERM);
	if (!is_ignored(SIGHUP)) /* as under nohup */
		sigaddset(&set, SIGHUP);
	signals->fd = signalfd(-1, &set, SFD_CLOEXEC | SFD_NONBLOCK);
	if (signals->fd < 0)
		return error_errno("cannot watch for signals");
	pthread_sigmask(SIG_BLOCK, &set, &signals->previous_mask);
	signals->is_open = true;
	return NULL;
}

int run_signals_take(struct run_signals *signals)
{
	struct signalfd_siginfo info;
	int stop = 0;

	while (read(signals->fd, &info, sizeof(info)) == sizeof(info))
		if (info.ssi_signo != SIGCHLD)
			stop = (int)info.ssi_signo;
	return stop;
}

bool stop_signal_is_pending(void)
{
	sigset_t pending;

	return !sigpending(&pending) &&
	       (sigismember(&pending, SIGINT) || sigismember(&pending, SIGTERM) ||
		sigismember(&pending, SIGHUP));
}

void run_signals_close(struct run_signals *signals)
{
	if (!signals->is_open)
		return;
	run_signals_take(signals); /* The run is over: a late one has nothing left to stop. */
	close(signals->fd);
	pthread_sigmask(SIG_SETMASK, &signals->previous_mask, NULL);
	signals->is_open = false;
}

/* The channel closes on exec, so its end tells of success, and an errno on it of failure. */
static _Noreturn void run_when_told(int channel, char *const *words, const sigset_t *mask)
{
	char go;

	signal(SIGPIPE, SIG_DFL);
	signal(SIGXFSZ, SIG_DFL);
	sigprocmask(SIG_SETMASK, mask, NULL);
	if (read(channel, &go, sizeof(go)) == sizeof(go)) {
		execvp(words[0], words);
		int code = errno;

		send(channel, &code, sizeof(code), MSG_NOSIGNAL);
	}
	_exit(STATUS_NOT_RUN);
}

const struct workload_streams *workload_usual_streams(bool output_to_errors)
{
	static const struct workload_streams own = { STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO };
	static const struct workload_streams aside = { STDIN_FILENO, STDERR_FILENO, STDERR_FILENO };

	return output_to_errors ? &aside : &own;
}

struct error *workload_hold_with(struct workload *workload, char *const *words,
				 char *const *settings, const struct run_signals *signals,
				 const struct workload_streams *streams)
{
	int ends[2];

	*workload = (struct workload){ .name = words[0] };
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
		return error_errno("cannot run %s", words[0]);

	pid_t pid = fork();

	if (pid == 0) {
		close(ends[0]);
		dup2(streams->input, STDIN_FILENO);
		dup2(streams->output, STDOUT_FILENO);
		dup2(streams->errors, STDERR_FILENO);
		while (settings && *settings)
			putenv(*settings++);
		run_when_told(ends[1], words, &signals->previous_mask);
	}

	struct error *error = pid < 0 ? error_errno("cannot run %s", words[0]) : NULL;

	close(ends[1]);
	if (error) {
		close(ends[0]);
		return error;
	}
	workload->pid = pid;
	workload->channel = ends[0];
	workload->is_held = true;
	return NULL;
}

static void let_go(struct workload *workload)
{
	close(workload->channel);
	workload->is_held = false;
}

struct error *workload_start(struct workload *workload)
{
	int code = 0;

	if (!workload->is_held)
		return NULL;
	if (send(workload->channel, "", 1, MSG_NOSIGNAL) != 1)
		code = ECANCELED; /* It was killed while it waited. */
	else
		TEMP_FAILURE_RETRY(recv(workload->channel, &code, sizeof(code), MSG_WAITALL));
	let_go(workload);
	workload->has_started = !code;
	errno = code;
	return code ? error_errno("cannot run %s", workload->name) : NULL;
}

bool workload_has_ended(struct workload *workload)
{
	int status = 0;

	if (!workload->pid || workload->has_ended ||
	    !wait4(workload->pid, &status, WNOHANG, &workload->usage))
		return workload->has_ended;
	workload->has_ended = true;
	workload->signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
	workload->status =
		workload->signal ? STATUS_OF_SIGNAL + workload->signal : WEXITSTATUS(status);
	return true;
}

/* Not for long. Returns as run_signals_take() does. */
static int wait_for_signal(struct run_signals *signals)
{
	poll(&(struct pollfd){ .fd = signals->fd, .events = POLLIN }, 1, REAP_PERIOD_MS);
	return run_signals_take(signals);
}

static void wait_for_end(struct workload *workload, struct run_signals *signals)
{
	while (!workload_has_ended(workload))
		if (wait_for_signal(signals))
			return;
}

static void excuse_termination(struct workload *workload)
{
	if (workload->signal == SIGTERM)
		workload->status = workload->signal = 0;
}

void workload_let_run(struct workload *workload, struct run_signals *signals,
		      const struct error *failure, const struct reporter *reporter)
{
	if (!workload->has_started || run_signals_take(signals) || workload_has_ended(workload))
		return;
	report_warning(reporter, "%s runs on unwatched until it ends, or Ctrl-C: %s",
		       workload->name, failure->message);
	wait_for_end(workload, signals);
}

void workload_finish(struct workload *workload, struct run_signals *signals)
{
	if (workload->is_held) {
		let_go(workload);
		kill(workload->pid, SIGKILL); /* Another child may hold the channel open. */
		TEMP_FAILURE_RETRY(waitpid(workload->pid, NULL, 0));
		workload->has_ended = true;
	}
	if (!workload->pid || workload->is_left || workload_has_ended(workload))
		return;
	kill(workload->pid, SIGTERM);
	for (wait_for_end(workload, signals); !workload->has_ended; wait_for_end(workload, signals))
		kill(workload->pid, SIGKILL);
	excuse_termination(workload);
}

void workload_finish_or_leave(struct workload *workload, struct run_signals *signals,
			      const struct reporter *reporter)
{
	uint64_t deadline = machine_time(CLOCK_MONOTONIC) + PATIENCE_MS * NS_PER_MS;

	if (!workload->has_started || workload_has_ended(workload))
		return;
	kill(workload->pid, SIGTERM);
	while (!workload_has_ended(workload) && machine_time(CLOCK_MONOTONIC) < deadline)
		wait_for_signal(signals);
	excuse_termination(workload);
	workload->is_left = !workload->has_ended;
	if (workload->is_left)
		report_warning(reporter, "%s did not end on SIGTERM; 'kill -KILL %d' ends it",
			       workload->name, workload->pid);
}
