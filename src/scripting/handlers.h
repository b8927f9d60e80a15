/* Handing a recording's samples, switches and counts to the handlers of a running script. */
#pragma once

#include <signal.h>

#include "scripting/host.h"

struct running_script {
	const struct script_engine *engine;
	struct host host;
	const volatile sig_atomic_t *is_interrupted;
	enum {
		SCRIPT_RUNS,
		SCRIPT_INTERRUPTED, /* the rest of the recording is skipped */
		SCRIPT_ENDED,	    /* it exited or failed, and has said all there is to say */
	} state;
};

/* An error that only stops the pipeline, and leaves the reason in the script's state. */
RETURNS_ERROR struct error *script_stop(struct running_script *script, int state);
/* Calls the site's handler if there is one, with as many of the arguments as it takes. */
struct error *script_notify(struct running_script *script, struct handler_site *site,
			    const struct script_value *arguments, size_t count);
/* Calls into the script lie between these two. The second takes over the error of those calls. */
void script_enter(struct running_script *script);
struct error *script_leave(struct running_script *script, struct error *error);

/* Make and free these between script_enter() and script_leave(). */
struct consumer *sample_handlers_new(struct running_script *script, const struct session *session);
struct consumer *counter_handlers_new(struct running_script *script, const struct session *session);
struct consumer *database_export_new(struct running_script *script, const struct session *session);
