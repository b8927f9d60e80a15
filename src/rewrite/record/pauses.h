/*
 * Turns a recording's events off and on, and records that (format/pause_record.h), so that no
 * reader takes the silence for a wait or a call. Names and maps are tracked throughout.
 */
#pragma once

#include "capture/control.h"
#include "rewrite/record/drain.h"

/* For -D -1. */
struct error *pauses_start_disabled(struct drain *drain, const struct control *control);
/*
 * Carries out an enable or a disable. `is_delayed` says that -D has kept all off so far. It sets
 * `*resumes` if all were off and some now are not: the caller then starts sampling as at first.
 */
struct error *pauses_obey(struct drain *drain, const struct control_command *command,
			  bool is_delayed, bool *resumes);
