/* `dwell annotate` on a terminal: a list of functions, from which their annotations open. */
#pragma once

#include "view/annotate/annotate.h"
#include "view/notices.h"

/*
 * As browse(): it reads the recording itself, under every weight, starting with that of `options`.
 * If just one function goes by their symbol, that opens with no list.
 */
struct error *browse_functions(struct session *session, const struct annotate_options *options,
			       struct notices *notices, bool colour);
