/* Which binaries a recording's addresses lead to. */
#pragma once

#include "base/error.h"
#include "model/session.h"

/* Runs the session, and looks up every address that any command could show: see binary_status(). */
struct error *mark_needed_binaries(struct session *session);
