/*
 * --tasks and --mmaps: every thread of a recording, under the one that made it, with its last name.
 * A process's maps are those that it had last: an exec ends the old ones, and a later map covers an
 * earlier one.
 */
#pragma once

#include "base/sink.h"
#include "model/session.h"

/* Reads the session's recording to its end. */
struct error *tasks_print(struct session *session, bool with_maps, const struct sink *sink);
