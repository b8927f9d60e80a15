#include "cli/script_handlers.h"

#include <fcntl.h>
#include <unistd.h>

#include "cli/terminal.h"
#include "scripting/host.h"
#include "scripting/run.h"
#include "scripting/starter.h"

static volatile sig_atomic_t is_interrupted;

static void note_interrupt(int number)
{
	is_interrupted = true;
}

static struct error *list_scripts(void)
{
	scoped(outbuf_free) struct outbuf out = { 0 };
	autofree char *home = NULL;

	TRY(script_home(&home));
	TRY(scripts_describe(home, &out));
	return sink_flush(terminal_output(), &out);
}

static struct error *list_filters(void)
{
	scoped(outbuf_free) struct outbuf out = { 0 };

	dlfilters_describe(&out);
	return sink_flush(terminal_output(), &out);
}

static struct error *list_languages(void)
{
	scoped(outbuf_free) struct outbuf out = { 0 };

	languages_describe(&out);
	return sink_flush(terminal_output(), &out);
}

static struct error *write_starter(const char *name, struct input_options *input)
{
	scoped(close_session) struct session *session = NULL;
	scoped(outbuf_free) struct outbuf out = { 0 };
	const struct language *language = language_of_file(name);
	autofree char *path = language ? xstrdup(name) : NULL;

	if (!language) {
		TRY(language_named(name, &language));
		path = xasprintf("perf-script.%s", language->extension);
	}
	TRY(input_open(input, &session));
	TRY(starter_write(session->header, language, input->pipeline.input.force, path));
	out_printf(&out, "generated %s script: %s\n", language->title, path);
	return sink_flush(terminal_errors(), &out);
}

static struct error *run_script(const struct handler_options *handlers, struct input_options *input,
				struct invocation *invocation)
{
	/* A second Ctrl-C ends dwell, in case a handler or a pipe never returns. */
	struct sigaction once = { .sa_handler = note_interrupt,
				  .sa_flags = SA_RESTART | SA_RESETHAND };
	struct run_options options = { handlers->script, invocation->arguments.words,
				       &is_interrupted, &handlers->filter };
	struct reporter without_bar = *terminal_reporter();
	scoped(close_session) struct session *session = NULL;

	/* Else the recording would get the descriptor that the script prints to. */
	if (fcntl(STDOUT_FILENO, F_GETFD) < 0)
		discard_output();
	TRY(input_open(input, &session));
	/* The script writes to the terminal behind dwell's back, and would run into the bar. */
	without_bar.progress = NULL;
	if (isatty(STDOUT_FILENO))
		session->reporter = &without_bar;
	sigaction(SIGINT, &once, NULL);
	return script_run(session, &options, &invocation->status);
}

struct error *handlers_run(const struct handler_options *options, struct input_options *input,
			   struct invocation *invocation)
{
	if (!!options->script + !!options->starter + options->lists > 1)
		return error_new("-s, -g and -l exclude each other");
	if (options->lists_filters)
		return list_filters();
	if (!options->script)
		return options->starter ? write_starter(options->starter, input) : list_scripts();
	if (!strcmp(options->script, "lang"))
		return list_languages();
	return run_script(options, input, invocation);
}
