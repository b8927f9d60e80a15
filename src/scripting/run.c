#include "scripting/run.h"

#include "base/files.h"
#include "scripting/handlers.h"

enum {
	LONGEST_SCRIPT = 256 << 20
};

/* Python takes a lone carriage return for the end of a line, and Perl does not. */
static struct error *check_line_ends(const char *path, const char *text)
{
	const char *carriage = strchr(text, '\r'), *newline = strchr(text, '\n');

	if (!carriage || carriage + 1 == newline || (newline && newline[1]))
		return NULL;
	return error_new("the lines of %s end in CR alone, so Perl would read them as one; save it "
			 "with LF or CRLF line ends",
			 path);
}

static struct error *check_script(const char *path, const struct language *language)
{
	scoped(outbuf_free) struct outbuf text = { 0 };

	TRY(read_file(path, LONGEST_SCRIPT, &text));
	return language->is_perl ? check_line_ends(path, outbuf_string(&text)) : NULL;
}

static struct error *call_plain(struct running_script *script, const char *name)
{
	return script_notify(script, script->engine->open_site(name), NULL, 0);
}

static struct error *begin(struct running_script *script, const struct session *session,
			   char *const *arguments, struct consumer **consumer)
{
	const struct script_engine *engine = script->engine;

	if (!engine->start(&script->host.contract, arguments))
		return script_stop(script, SCRIPT_ENDED);
	TRY(call_plain(script, "trace_begin"));
	if (has_counter_data(session->header))
		*consumer = counter_handlers_new(script, session);
	else if (engine->is_true && engine->is_true("perf_db_export_mode"))
		*consumer = database_export_new(script, session);
	else
		*consumer = sample_handlers_new(script, session);
	return NULL;
}

static struct error *run_to_end(struct running_script *script, struct session *session,
				char *const *arguments, const struct dlfilter_options *filter)
{
	scoped(close_consumer) struct consumer *consumer = NULL;
	struct error *error = script_leave(script, begin(script, session, arguments, &consumer));

	error = error ?: dlfilter_run(filter, session, consumer);
	if (error && script->state != SCRIPT_INTERRUPTED)
		return error;
	error_free(error);
	script->state = SCRIPT_INTERRUPTED; /* It is too late for that to matter. */
	script_enter(script);
	return script_leave(script, call_plain(script, "trace_end"));
}

struct error *script_run(struct session *session, const struct run_options *options, int *status)
{
	autofree char *home = NULL;
	autofree char *path = NULL;
	const struct language *language;
	struct running_script script = { .is_interrupted = options->is_interrupted };

	if (has_counter_data(session->header) && session->filter)
		return error_new(
			"%s holds counts, and a script gets them all: filters are for samples",
			session->header->name);
	TRY(script_home(&home));
	TRY(script_find(home, options->script, &language, &path));
	TRY(check_script(path, language));
	TRY(language_load(home, language, &script.engine));
	if (setenv("PERF_EXEC_PATH", home, 1))
		return error_errno("cannot set PERF_EXEC_PATH");

	autofree char *support_folder =
		xasprintf("%s/scripts/%s/%s", home, language->name, language->support_folder);
	VEC(char *) arguments = { 0 };

	vec_push(&arguments, path);
	for (char *const *word = options->arguments; vec_last(&arguments); word++)
		vec_push(&arguments, *word);
	host_init(&script.host, session, language, support_folder);

	struct error *error = run_to_end(&script, session, arguments.items, options->filter);

	script_enter(&script);
	output_is_closed();
	*status = script.engine->stop();
	host_free(&script.host);
	vec_free(&arguments);
	if (script.state != SCRIPT_ENDED)
		return error;
	error_free(error);
	return NULL;
}
