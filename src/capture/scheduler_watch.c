#include "capture/scheduler_watch.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/files.h"
#include "base/text.h"
#include "capture/kernel_files.h"
#include "capture/workload.h"

#define COUNTS_PATH "/proc/schedstat"
#define SWITCH_PATH "/proc/sys/kernel/sched_schedstats"

/* "0-1,4" for "00,00000013". */
static const char *spell_mask(struct arena *texts, const char *mask)
{
	scoped(outbuf_free) struct outbuf list = { 0 };
	VEC(bool) has = { 0 };

	for (size_t at = strlen(mask); at--;) {
		unsigned long digit = strtoul((char[]){ mask[at], 0 }, NULL, 16);

		for (int bit = 0; bit < 4 && isxdigit((unsigned char)mask[at]); bit++)
			vec_push(&has, digit >> bit & 1);
	}
	for (size_t cpu = 0; cpu < has.count; cpu++) {
		if (!has.items[cpu])
			continue;
		if (!cpu || !has.items[cpu - 1])
			out_printf(&list, "%s%zu", list.size ? "," : "", cpu);
		else if (cpu + 1 == has.count || !has.items[cpu + 1])
			out_printf(&list, "-%zu", cpu);
	}
	vec_free(&has);
	return arena_string(texts, outbuf_string(&list), list.size);
}

static const char *take_word(struct arena *texts, char **text)
{
	const char *word = strsep(text, " ") ?: "";

	return arena_string(texts, word, strlen(word));
}

/* What follows the line's first word. */
static bool parse_line(struct scheduler_counts *counts, char *text, struct counts_line *line)
{
	if (line->domain != WHOLE_CPU) {
		if (counts->version >= NAMED_COUNTS_VERSION)
			line->name = take_word(&counts->texts, &text);
		line->mask = take_word(&counts->texts, &text);
		line->cpus = spell_mask(&counts->texts, line->mask);
	}
	for (size_t i = 0; i < counts_line_length(line, counts->version); i++) {
		const char *word = strsep(&text, " ");

		if (!word || !isdigit((unsigned char)*word))
			return false;
		line->counters[i] = strtoull(word, NULL, 10);
	}
	return !text;
}

struct error *scheduler_counts_parse(struct scheduler_counts *counts, char *text,
				     struct counts_reading *reading)
{
	uint32_t cpu = 0;

	if (!starts_with(text, "version "))
		return error_new(COUNTS_PATH " does not start with a version");
	for (char *rest; (rest = strsep(&text, "\n"));) {
		const char *first = strsep(&rest, " "), *number;
		int domain = WHOLE_CPU;

		if (rest && !strcmp(first, "version")) {
			counts->version = (unsigned)strtoul(rest, NULL, 10);
			TRY(counts_check_version(counts->version));
		} else if (rest && !strcmp(first, "timestamp")) {
			reading->jiffies = strtoull(rest, NULL, 10);
		}
		if ((number = after_prefix(first, "cpu")))
			cpu = (uint32_t)strtoul(number, NULL, 10);
		else if ((number = after_prefix(first, "domain")))
			domain = (int)strtol(number, NULL, 10);
		else
			continue;
		struct counts_line line = { cpu, domain };

		if (!parse_line(counts, rest, &line))
			return error_new(COUNTS_PATH ": the line of %s is not as in version %u",
					 first, counts->version);
		vec_push(&reading->lines, line);
	}
	return NULL;
}

static struct error *take_reading(struct scheduler_counts *counts, struct counts_reading *reading)
{
	autofree char *text = kernel_text(COUNTS_PATH);

	return text ? scheduler_counts_parse(counts, text, reading)
		    : error_errno("cannot read " COUNTS_PATH);
}

/* Turns counting off once `lifeline` is closed. All zeros if counting was on already. */
struct switch_keeper {
	pid_t pid;
	int lifeline;
};

static _Noreturn void turn_off_at_end(int setting, const int lifeline[2])
{
	char nothing;

	setsid(); /* A SIGKILL for dwell's process group must not reach it. */
	close(lifeline[1]);
	TEMP_FAILURE_RETRY(read(lifeline[0], &nothing, sizeof(nothing)));
	_exit(pwrite(setting, "0", 1, 0) != 1);
}

static struct error *turn_on(struct switch_keeper *keeper)
{
	if (kernel_number(0, SWITCH_PATH))
		return NULL;

	scoped(close_fd) int setting = open(SWITCH_PATH, O_WRONLY | O_CLOEXEC);
	sigset_t all, previous;
	int lifeline[2];

	if (setting < 0)
		return error_errno("the scheduler counts only while kernel.sched_schedstats is 1, "
				   "which takes root to set");
	if (pipe2(lifeline, O_CLOEXEC))
		return error_errno("cannot make a pipe");
	sigfillset(&all);
	pthread_sigmask(SIG_BLOCK, &all, &previous);

	pid_t pid = fork();

	if (!pid)
		turn_off_at_end(setting, lifeline);

	struct error *error = NULL;

	if (pid < 0 || pwrite(setting, "1", 1, 0) != 1)
		error = error_errno("cannot set kernel.sched_schedstats");
	pthread_sigmask(SIG_SETMASK, &previous, NULL);
	close(lifeline[0]);
	*keeper = (struct switch_keeper){ pid, lifeline[1] };
	return error;
}

static void put_back(const struct switch_keeper *keeper, const struct reporter *reporter)
{
	int status = 0;

	if (keeper->pid)
		close(keeper->lifeline);
	if (keeper->pid > 0)
		TEMP_FAILURE_RETRY(waitpid(keeper->pid, &status, 0));
	if (status)
		report_warning(reporter, "kernel.sched_schedstats could not be set back to 0");
}

static struct error *read_around(struct scheduler_counts *counts, struct workload *workload,
				 struct run_signals *signals, const struct reporter *reporter)
{
	TRY(take_reading(counts, &counts->before));
	TRY(workload_start(workload));
	while (!run_signals_take(signals) && !workload_has_ended(workload))
		poll(&(struct pollfd){ .fd = signals->fd, .events = POLLIN }, 1, -1);
	if (!kernel_number(1, SWITCH_PATH))
		report_warning(reporter,
			       "another program set kernel.sched_schedstats to 0, so most "
			       "counters stopped early");
	return take_reading(counts, &counts->after);
}

struct error *scheduler_watch(struct scheduler_counts *counts, char *const *command,
			      const struct reporter *reporter, int *status)
{
	scoped(run_signals_close) struct run_signals signals = { 0 };
	struct switch_keeper keeper = { 0 };
	struct workload workload = { 0 };

	if (access(COUNTS_PATH, F_OK))
		return error_new("there is no " COUNTS_PATH ", which takes a kernel with "
				 "CONFIG_SCHEDSTATS; 'dwell sched record' needs none");
	TRY(run_signals_open(&signals));
	if (*command)
		TRY(workload_hold(&workload, command, &signals, workload_usual_streams(false)));

	struct error *error =
		turn_on(&keeper) ?: read_around(counts, &workload, &signals, reporter);

	put_back(&keeper, reporter);
	workload_finish(&workload, &signals);
	*status = workload.status;
	return error;
}
