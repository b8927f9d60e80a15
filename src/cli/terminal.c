#include "cli/terminal.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum {
	BAR_WIDTH = 40,
	BAR_DELAY_MS = 1000,
	BAR_PERIOD_MS = 100
};

static struct {
	pthread_mutex_t lock;
	struct sink output, errors;
	struct sink details; /* without a name, they go with the warnings */
	bool pager_forbidden, quiet, bar_shown, has_logged_wait, has_cut_input;
	unsigned verbosity;
	pid_t pager;
	struct outbuf held; /* warnings that would be lost under the pager's screen */
	uint64_t next_bar_ms;
} terminal = {
	.lock = PTHREAD_MUTEX_INITIALIZER,
	.output = { STDOUT_FILENO, "standard output" },
	.errors = { STDERR_FILENO, "standard error" },
};

static bool wants_colour(int fd)
{
	const char *no_colour = getenv("NO_COLOR"), *type = getenv("TERM");

	return isatty(fd) && !(no_colour && *no_colour) && type && strcmp(type, "dumb") != 0;
}

const struct sink *terminal_output(void)
{
	terminal.output.colour = wants_colour(STDOUT_FILENO);
	return &terminal.output;
}

const struct sink *terminal_errors(void)
{
	terminal.errors.colour = wants_colour(STDERR_FILENO);
	return &terminal.errors;
}

void terminal_forbid_pager(void)
{
	terminal.pager_forbidden = true;
}

void terminal_silence_warnings(void)
{
	terminal.quiet = true;
}

unsigned terminal_verbosity(void)
{
	return terminal.verbosity;
}

void terminal_raise_verbosity(void)
{
	terminal.verbosity++;
}

static void wait_for_pager(void)
{
	if (!terminal.pager)
		return;
	close(terminal.output.fd);
	terminal.output.fd = STDOUT_FILENO;
	while (waitpid(terminal.pager, NULL, 0) < 0 && errno == EINTR)
		;
	terminal.pager = 0;
}

/* The shell must not get the terminal back while the pager still reads it. */
static void on_interrupt(int number)
{
	wait_for_pager();
	signal(number, SIG_DFL);
	raise(number);
}

static const char *pager_command(void)
{
	const char *command = getenv("PERF_PAGER") ?: getenv("PAGER");

	if (command)
		return *command && strcmp(command, "cat") != 0 ? command : NULL;
	if (access("/usr/bin/pager", X_OK) == 0)
		return "/usr/bin/pager";
	return access("/usr/bin/less", X_OK) == 0 ? "/usr/bin/less" : NULL;
}

const struct sink *terminal_paged_output(void)
{
	const char *command = pager_command();
	int ends[2];

	terminal_output();
	if (terminal.pager || terminal.pager_forbidden || !command || !isatty(STDOUT_FILENO) ||
	    pipe2(ends, O_CLOEXEC))
		return &terminal.output;

	pid_t pager = fork();

	if (pager == 0) {
		dup2(ends[0], STDIN_FILENO);
		signal(SIGPIPE, SIG_DFL);
		setenv("LESS", "FRSX", 0);
		execl("/bin/sh", "sh", "-c", command, (char *)NULL);
		_exit(127);
	}
	close(ends[0]);
	if (pager < 0) {
		close(ends[1]);
		return &terminal.output;
	}
	terminal.pager = pager;
	terminal.output.fd = ends[1];
	signal(SIGINT, on_interrupt);
	return &terminal.output;
}

static void write_to_errors(struct outbuf *out)
{
	error_free(sink_flush(&terminal.errors, out)); /* There is nowhere left to complain. */
	outbuf_free(out);
}

static void erase_bar(struct outbuf *out)
{
	if (terminal.bar_shown)
		out_text(out, "\r\033[K");
	terminal.bar_shown = false;
}

/* Later lines are indented, so that a newline in a recorded name cannot forge a message. */
static void out_message(struct outbuf *out, const char *prefix, const char *message)
{
	erase_bar(out);
	for (;; prefix = "  ") {
		size_t length = strcspn(message, "\n");

		out_text(out, prefix);
		out_escaped(out, message, length);
		out_char(out, '\n');
		if (!message[length])
			return;
		message += length + 1;
	}
}

static void tell(const char *prefix, const char *message)
{
	pthread_mutex_lock(&terminal.lock);
	if (!terminal.quiet)
		out_message(&terminal.held, prefix, message);
	if (!terminal.pager || !isatty(STDERR_FILENO))
		write_to_errors(&terminal.held);
	pthread_mutex_unlock(&terminal.lock);
}

static void warn(void *self, const char *message)
{
	tell("dwell: warning: ", message);
}

struct error *terminal_log_details(const char *path)
{
	int fd = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);

	if (fd < 0)
		return error_errno("cannot write %s", path);
	terminal.details = (struct sink){ fd, path };
	return NULL;
}

static void log_detail(const char *message)
{
	scoped(outbuf_free) struct outbuf out = { 0 };

	out_escaped(&out, message, strlen(message));
	out_char(&out, '\n');

	struct error *error = sink_flush(&terminal.details, &out);

	if (error)
		warn(NULL, error->message);
	error_free(error);
}

void terminal_detail(const char *format, ...)
{
	char message[1024];
	va_list values;

	if (!terminal.verbosity)
		return;
	va_start(values, format);
	vsnprintf(message, sizeof(message), format, values);
	va_end(values);
	if (terminal.details.name)
		log_detail(message);
	else
		tell("dwell: ", message);
}

static void draw_bar(struct outbuf *out, uint64_t done, uint64_t total)
{
	double share = MIN((double)done / (double)total, 1);
	int filled = (int)(share * BAR_WIDTH);

	out_text(out, "\r[");
	out_repeat(out, '#', filled);
	out_repeat(out, '.', BAR_WIDTH - filled);
	out_printf(out, "] %3.0f%% of %.0f MB\033[K", 100 * share, (double)total / 1e6);
	terminal.bar_shown = true;
}

static void show_progress(void *self, uint64_t done, uint64_t total)
{
	struct outbuf out = { 0 };
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
	uint64_t now_ms = (uint64_t)now.tv_sec * 1000 + (uint64_t)now.tv_nsec / NS_PER_MS;

	pthread_mutex_lock(&terminal.lock);
	if (done == UINT64_MAX) {
		erase_bar(&out);
	} else if (!terminal.next_bar_ms) {
		terminal.next_bar_ms = now_ms + BAR_DELAY_MS;
	} else if (total && now_ms >= terminal.next_bar_ms) {
		terminal.next_bar_ms = now_ms + BAR_PERIOD_MS;
		if (!terminal.quiet && !terminal.pager && isatty(STDERR_FILENO))
			draw_bar(&out, done, total);
	}
	write_to_errors(&out);
	pthread_mutex_unlock(&terminal.lock);
}

/* A terminal gets a line that is redrawn, and kept from wrapping; a log gets the first one. */
static void show_waiting(void *self, const char *cause)
{
	struct outbuf out = { 0 };

	pthread_mutex_lock(&terminal.lock);
	erase_bar(&out);
	if (cause && !terminal.quiet && isatty(STDERR_FILENO)) {
		out_text(&out, "\r\033[?7l");
		out_name(&out, cause);
		out_text(&out, "\033[?7h");
		terminal.bar_shown = true;
	} else if (cause && !terminal.quiet && !terminal.has_logged_wait) {
		out_message(&out, "dwell: ", cause);
		terminal.has_logged_wait = true;
	}
	write_to_errors(&out);
	pthread_mutex_unlock(&terminal.lock);
}

static void note_cut_file(void *self)
{
	pthread_mutex_lock(&terminal.lock);
	terminal.has_cut_input = true;
	pthread_mutex_unlock(&terminal.lock);
}

const struct reporter *terminal_reporter(void)
{
	static const struct reporter reporter = { .warn = warn,
						  .progress = show_progress,
						  .waiting = show_waiting,
						  .cut_file = note_cut_file };

	return &reporter;
}

int terminal_finish(struct error *error)
{
	if (!error && terminal.has_cut_input)
		error = error_new(
			"a recording is cut short, so the result holds only what is left");

	bool failed = error && error->code != EPIPE; /* A reader may stop when it has enough. */

	wait_for_pager();
	erase_bar(&terminal.held);
	if (failed)
		out_message(&terminal.held, "dwell: ", error->message);
	write_to_errors(&terminal.held);
	error_free(error);
	return failed;
}
