/* The report as a browser in the terminal. */
#pragma once

#include "view/notices.h"
#include "view/report/options.h"

/*
 * Reads the recording to its end, and returns when the user leaves. screen_check() has passed, and
 * `notices` is the session's reporter unless warnings are unwanted.
 */
struct error *browse(struct session *session, const struct report_options *options,
		     struct notices *notices, bool colour);
