/* `dwell annotate` on a terminal: a list of functions, from which their annotations open. */
#pragma once

#include "analysis/annotation/annotation.h"
#include "view/notices.h"
#include "view/report/options.h"

/*
 * As browse(): it reads the recording itself, under every weight, starting with that of `options`.
 * `symbol` may be NULL. If just one function goes by it, that opens with no list.
 */
struct error *browse_functions(struct session *session, const struct report_options *options,
			       const struct annotation_options *annotation, const char *symbol,
			       struct notices *notices, bool colour);
