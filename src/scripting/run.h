/* `script -s`: runs a script over a recording. An interpreter can run once in a process. */
#pragma once

#include <signal.h>

#include "scripting/dlfilter.h"

struct run_options {
	const char *script;	/* as -s takes it */
	char *const *arguments; /* the script's own, ended by NULL */
	/* Once it is set, the rest of the recording is skipped and trace_end is called. */
	const volatile sig_atomic_t *is_interrupted;
	const struct dlfilter_options *filter;
};

/* A script that fails shows its own traceback, and so gives a status and no error. */
struct error *script_run(struct session *session, const struct run_options *options, int *status);
