#include <errno.h>
#include <signal.h>
#include <unistd.h>

#include "base/mapped_faults.h"
#include "cli/command.h"
#include "cli/terminal.h"
#include "view/browser/screen.h"

/* Safe in a signal handler. Output files have no name yet, so nothing needs cleaning up. */
static _Noreturn void die(const char *message)
{
	screen_rescue();
	_exit(write(STDERR_FILENO, message, strlen(message)) < 0 ? 2 : 1);
}

void out_of_memory(void)
{
	die("dwell: out of memory\n");
}

static void on_bus_error(int number, siginfo_t *info, void *context)
{
	static struct mapped_fault fault;
	static atomic_flag is_told;
	char line[sizeof("dwell: \n") + sizeof(fault.message)];

	/* Several threads may fault at once, and the first ends them all. */
	while (atomic_flag_test_and_set(&is_told))
		pause();
	mapped_fault_note(&fault, info->si_addr);
	stpcpy(stpcpy(stpcpy(line, "dwell: "), fault.message), "\n");
	die(line);
}

static struct sigaction handlers_before[NSIG];

/* libdw does not check every allocation: its hash tables crash or abort right after one fails. */
static void on_crash(int number)
{
	if (errno == ENOMEM)
		out_of_memory();
	sigaction(number, &handlers_before[number], NULL);
	raise(number);
}

static void catch_crash(int number)
{
	sigaction(number, &(struct sigaction){ .sa_handler = on_crash }, &handlers_before[number]);
}

static int compare_names(const void *a, const void *b)
{
	return strcmp((*(const struct command *const *)a)->name,
		      (*(const struct command *const *)b)->name);
}

static struct error *list_commands(void)
{
	VEC(const struct command *) commands = { 0 };
	scoped(outbuf_free) struct outbuf out = { 0 };

	registry_each(command, dwell_commands)
		vec_push(&commands, *command);
	vec_sort(&commands, compare_names);
	out_text(&out, "usage: dwell [--no-pager] COMMAND [OPTIONS]\n\n");
	vec_each(command, &commands)
		out_printf(&out, "  %-14s%s\n", (*command)->name, (*command)->summary);
	out_text(&out, "\n'dwell COMMAND --help' lists a command's options.\n");
	vec_free(&commands);
	return sink_flush(terminal_output(), &out);
}

struct error *command_run(const char *name, struct invocation *invocation)
{
	registry_each(command, dwell_commands)
		if (!strcmp((*command)->name, name))
			return (*command)->run(invocation);
	return error_new("there is no %s '%s'; 'dwell --help' lists the commands",
			 *name == '-' ? "option" : "command", name);
}

static struct error *run_help(struct invocation *invocation)
{
	const char *name = invocation->arguments.words[0];
	char option[] = "--help";
	char *words[] = { option, NULL };

	if (!name || !strcmp(name, "help") || *name == '-')
		return list_commands();
	return command_run(name, &(struct invocation){ { words, 1 }, invocation->command_line });
}

static bool is_linked_as(const char *name)
{
	return !strcmp(program_invocation_short_name, name);
}

static struct error *run_version(struct invocation *invocation)
{
	static const struct option none[] = { OPTION_END };
	/* A tool that calls perf reads this to learn which output to expect. */
	const char *text = is_linked_as("perf") ? "perf version 6.1 (dwell " DWELL_VERSION ")\n"
						: "dwell version " DWELL_VERSION "\n";

	TRY(options_parse("version", none, OPERANDS_NONE, &invocation->arguments));
	return sink_write(terminal_output(), text, strlen(text));
}

static const struct command help = { "help", "list the commands, or one's options", run_help };
static const struct command version = { "version", "show dwell's version", run_version };
REGISTER(dwell_commands, help);
REGISTER(dwell_commands, version);

static const char *command_name(const char *word)
{
	if (!word || !strcmp(word, "--help") || !strcmp(word, "-h"))
		return "help";
	return !strcmp(word, "--version") || !strcmp(word, "-v") ? "version" : word;
}

int main(int argc, char **argv)
{
	/* Parsing rearranges its words, and a recording stores them as they were typed. */
	autofree char **words = xmemdup(argv, ((size_t)argc + 1) * sizeof(*argv));
	int at = MIN(argc, 1);

	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);
	sigaction(SIGBUS,
		  &(struct sigaction){ .sa_sigaction = on_bus_error, .sa_flags = SA_SIGINFO },
		  NULL);
	catch_crash(SIGSEGV);
	catch_crash(SIGABRT);
	for (; at < argc && !strcmp(words[at], "--no-pager"); at++)
		terminal_forbid_pager();

	const char *name = "trace";

	if (!is_linked_as("trace")) {
		name = command_name(words[at]);
		at = MIN(at + 1, argc);
	}

	struct invocation invocation = { { words + at, argc - at }, argv };

	return terminal_finish(command_run(name, &invocation)) ?: invocation.status;
}
