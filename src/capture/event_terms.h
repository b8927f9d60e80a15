/* What may follow an event's name: terms between slashes, and modifiers. */
#pragma once

#include "capture/events.h"

enum {
	MOST_PRECISE = 3 /* :ppp */
};

/* Decimal, or hexadecimal after 0x. */
bool event_number(const char *text, uint64_t *number);
/* Applies "period=9,umask=3". `pmu` is the one whose terms and events may be named, or NULL. */
struct error *event_apply_terms(struct live_event *event, const char *pmu, const char *terms);
/* Whether the text is made of modifiers' letters alone. */
bool are_modifiers(const char *text);
/* Applies "ukpp". Called again, with those of the event's group, it adds to them. */
struct error *event_apply_modifiers(struct live_event *event, const char *modifiers);
