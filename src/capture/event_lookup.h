/* One event of an event string, looked up among the kinds that this machine has. */
#pragma once

#include "capture/events.h"

enum {
	LOOKUP_IN_GROUP = 1,
	LOOKUP_OPTIONAL = 2, /* an unknown name adds nothing, and is no error */
};

/* Appends what the text means: a glob, or a name that several PMUs have, means several events. */
struct error *event_look_up(struct event_list *list, const char *text, unsigned flags);
/* Whether the text starts as a breakpoint does, in which a slash opens no terms. */
bool event_is_breakpoint(const char *text);
