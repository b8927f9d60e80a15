#include "cli/input.h"

#include <unistd.h>

#include "base/arena.h"
#include "base/files.h"
#include "base/text.h"
#include "cli/dump.h"
#include "cli/terminal.h"

static struct arena kept; /* as lasting as the command line */

/* libdebuginfod takes its servers from the environment alone. */
struct error *input_use_servers(void *target, const char *urls)
{
	((struct symbol_options *)target)->server_use = SERVERS_ALWAYS;
	if (urls && setenv("DEBUGINFOD_URLS", urls, true))
		return error_errno("cannot set DEBUGINFOD_URLS");
	return NULL;
}

struct error *input_avoid_servers(void *target, const char *value)
{
	((struct symbol_options *)target)->server_use = SERVERS_NEVER;
	return NULL;
}

/* Both of perf's layouts are always searched. */
struct error *input_set_symfs(void *target, const char *value)
{
	bool has_layout = ends_with(value, ",flat") || ends_with(value, ",hierarchy");

	*(const char **)target =
		has_layout ? arena_string(&kept, value, (size_t)(strrchr(value, ',') - value))
			   : value;
	return NULL;
}

struct error *input_keep_default(void *target, const char *value)
{
	return NULL;
}

static struct error *add_joined(const char **target, char separator, const char *value)
{
	autofree char *both = *target ? xasprintf("%s%c%s", *target, separator, value) : NULL;

	*target = both ? arena_string(&kept, both, strlen(both)) : value;
	return NULL;
}

struct error *input_add_expression(void *target, const char *expression)
{
	return add_joined(target, '|', expression);
}

struct error *input_add_list(void *target, const char *list)
{
	return add_joined(target, ',', list);
}

struct error *input_open(struct input_options *options, struct session **session)
{
	struct recording_options *input = &options->pipeline.input;

	if (options->dumps_first)
		TRY(dump_first(options));
	if (input->path ? !strcmp(input->path, "-") : is_pipe(STDIN_FILENO)) {
		input->path = NULL;
		input->fd = STDIN_FILENO;
	} else if (!input->path) {
		input->path = DEFAULT_RECORDING;
	}
	if (options->pipeline.symbols.ignores_vmlinux)
		options->pipeline.symbols.vmlinux = NULL;
	if (options->quiet)
		terminal_silence_warnings();
	if (!input->reporter)
		input->reporter = terminal_reporter();
	return pipeline_open(&options->pipeline, session);
}
