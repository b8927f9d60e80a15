/* One event of an event string, looked up among the kinds that this machine has. */
#pragma once

#include "capture/events.h"

/*
 * Appends what the text means: a glob, or a name that several PMUs have, means several events. An
 * unknown name that `is_optional` adds nothing, and is no error.
 */
struct error *event_look_up(struct event_list *list, const char *text, bool is_optional);
/* Whether the text starts as a breakpoint does, in which a slash opens no terms. */
bool event_is_breakpoint(const char *text);
/* Likewise, for a word that is all libpfm4's. */
struct error *event_look_up_libpfm(struct event_list *list, const char *text);
