/* The part of `inject` that turns lengths of time into samples. */
#pragma once

#include "format/writer.h"
#include "rewrite/inject/inject.h"

/* NULL if the recording has what it takes. */
struct error *injection_check(const struct header *header, enum injection injection);
/* Whether the event's samples are replaced, and so are not to be copied. */
bool injection_replaces(enum injection injection, const struct event *event);
/* A consumer that writes the new samples. The caller runs it and frees it. */
struct consumer *injection_open(struct session *session, enum injection injection,
				struct writer *writer);
