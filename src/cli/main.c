#include <errno.h>
#include <signal.h>
#include <unistd.h>

#include "base/mapped_faults.h"
#include "base/spelling.h"
#include "base/text.h"
#include "cli/command.h"
#include "cli/config_defaults.h"
#include "cli/refusals.h"
#include "cli/terminal.h"
#include "scripting/language.h"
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

static struct error *list_commands(bool names_only)
{
	VEC(const struct command *) commands = { 0 };
	scoped(outbuf_free) struct outbuf out = { 0 };

	registry_each(command, dwell_commands)
		vec_push(&commands, *command);
	vec_sort(&commands, compare_names);
	if (!names_only)
		out_text(&out,
			 "usage: dwell [--no-pager] [--buildid-dir DIR] COMMAND [OPTIONS]\n\n");
	vec_each(command, &commands) {
		if (names_only)
			out_printf(&out, "%s ", (*command)->name);
		else
			out_printf(&out, "  %-15s%s\n", (*command)->name, (*command)->summary);
	}
	out_text(&out, names_only ? "\n" : "\n'dwell COMMAND --help' lists a command's options.\n");
	vec_free(&commands);
	return sink_flush(terminal_output(), &out);
}

struct error *command_run(const char *name, struct invocation *invocation)
{
	const char *first = invocation->arguments.words[0];
	const char *reason = first && *first != '-' ? refusal_reason(name, first) : NULL;
	struct nearest_name nearest = { name };

	if (reason)
		return error_new("dwell has no '%s %s': %s", name, first, reason);
	registry_each(command, dwell_commands)
		if (!strcmp((*command)->name, name))
			return (*command)->run(invocation);
	reason = refusal_reason("", name);
	if (reason)
		return error_new("there is no command '%s': %s", name, reason);
	registry_each(command, dwell_commands)
		nearest_name_consider(&nearest, (*command)->name);
	if (nearest.name)
		return error_new("there is no command '%s'; the nearest is '%s'", name,
				 nearest.name);
	return error_new("there is no command '%s'; 'dwell --help' lists the commands", name);
}

static struct error *run_help(struct invocation *invocation)
{
	scoped(outbuf_free) struct outbuf out = { 0 };
	bool all, refused = false, manual = false;
	const struct option options[] = {
		OPTION_FLAG('a', "all", &all, "list every command (the default)"),
		OPTION_FLAG('m', "man", &manual, "show the man page"),
		OPTION_FLAG(0, "refused", &refused,
			    "list what perf has and dwell has not, and why"),
		OPTION_END,
	};

	TRY(options_parse("help [OPTIONS] [COMMAND]", options, OPERANDS_END_OPTIONS,
			  &invocation->arguments));

	const char *name = invocation->arguments.words[0];
	char option[] = "--help";
	char *words[] = { option, NULL };

	if (refused) {
		refusals_describe(&out);
		return sink_flush(terminal_paged_output(), &out);
	}
	if (manual) {
		out_printf(&out, "dwell%s%s", name ? "-" : "", name ?: "");
		execlp("man", "man", outbuf_string(&out), (char *)NULL);
		return error_errno("cannot run man");
	}
	if (!name)
		return list_commands(false);
	return command_run(name, &(struct invocation){ { words, 1 }, invocation->command_line });
}

static const struct command help = { "help", "list the commands, or one's options", run_help };
REGISTER(dwell_commands, help);

bool is_linked_as(const char *name)
{
	return !strcmp(program_invocation_short_name, name);
}

static struct error *set_variable(void *name, const char *value)
{
	return setenv(name, value, 1) ? error_errno("cannot set %s", (char *)name) : NULL;
}

static struct error *set_debugfs(void *target, const char *value)
{
	autofree char *tracing = xasprintf("%s/tracing", value);

	return set_variable("TRACEFS_PATH", tracing);
}

/* perf has a variable for each kind of message. dwell has only -v. */
static struct error *set_debug(void *target, const char *value)
{
	if (!ends_with(value, "=0"))
		terminal_raise_verbosity();
	return NULL;
}

static struct error *set_debug_file(void *target, const char *value)
{
	return terminal_log_details(value);
}

static struct error *print_exec_path(void)
{
	autofree char *home = NULL;
	scoped(outbuf_free) struct outbuf out = { 0 };

	TRY(script_home(&home));
	out_printf(&out, "%s\n", home);
	return sink_flush(terminal_output(), &out);
}

/* Takes the options before the command, and its name. That is NULL if one of them did all. */
static struct error *choose_command(struct arguments *arguments, const char **name, bool *pages)
{
	bool helps = false, no_pager = false, exec_path = false, lists = false, features = false;
	unsigned version = 0;
	const struct option options[] = {
		OPTION_FLAG('h', "help", &helps, ""),
		OPTION_COUNT('v', "version", &version, ""),
		OPTION_FLAG(0, "build-options", &features, ""),
		OPTION_FLAG(0, "exec-path", &exec_path, ""),
		OPTION_FLAG('p', "paginate", pages, ""),
		OPTION_FLAG(0, "no-pager", &no_pager, ""),
		OPTION_CALL(0, "debugfs-dir", VALUE_REQUIRED, "DIR", set_debugfs, NULL, ""),
		OPTION_CALL(0, "buildid-dir", VALUE_REQUIRED, "DIR", set_variable,
			    "PERF_BUILDID_DIR", ""),
		OPTION_FLAG(0, "list-cmds", &lists, ""),
		OPTION_CALL(0, "debug", VALUE_REQUIRED, "NAME[=LEVEL]", set_debug, NULL, ""),
		OPTION_CALL(0, "debug-file", VALUE_REQUIRED, "FILE", set_debug_file, NULL, ""),
		OPTION_END,
	};

	*name = NULL;
	TRY(options_parse("", options, OPERANDS_END_OPTIONS, arguments));
	if (no_pager)
		terminal_forbid_pager();
	if (exec_path || lists)
		return exec_path ? print_exec_path() : list_commands(true);
	if (version > 1 || features)
		terminal_raise_verbosity();
	if (version || helps || !arguments->count) {
		*name = version ? "version" : "help";
		return NULL;
	}
	*name = *arguments->words++;
	arguments->count--;
	return NULL;
}

static struct error *run(struct invocation *invocation)
{
	const char *name = "trace";
	bool pages = false;

	if (!is_linked_as("trace"))
		TRY(choose_command(&invocation->arguments, &name, &pages));
	if (!name)
		return NULL;
	TRY(config_apply_to_process(name, pages));
	return command_run(name, invocation);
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

	struct invocation invocation = { { words + at, argc - at }, argv };

	return terminal_finish(run(&invocation)) ?: invocation.status;
}
