#include "scripting/handlers.h"

#include <errno.h>

struct error *script_stop(struct running_script *script, int state)
{
	script->state = state;
	return error_new("the script has stopped");
}

struct error *script_notify(struct running_script *script, struct handler_site *site,
			    const struct script_value *arguments, size_t count)
{
	if (!script->engine->find_handler(site))
		return NULL;

	const struct signature *signature = script->engine->signature(site);

	if (!signature->takes_more)
		count = MIN(count, signature->count);
	return script->engine->call(site, arguments, count) ? NULL
							    : script_stop(script, SCRIPT_ENDED);
}

void script_enter(struct running_script *script)
{
	if (script->engine->resume)
		script->engine->resume();
}

static struct error *flush(struct running_script *script)
{
	int code = script->engine->flush();

	if (!code)
		return NULL;
	code = output_is_closed() ? EPIPE : code;
	discard_output();
	errno = code;
	return error_errno("cannot write to standard output");
}

struct error *script_leave(struct running_script *script, struct error *error)
{
	error = error ?: flush(script);
	if (!error && script->state == SCRIPT_RUNS && *script->is_interrupted)
		error = script_stop(script, SCRIPT_INTERRUPTED);
	if (script->engine->pause)
		script->engine->pause();
	return error;
}
