/*
 * Tracepoint payloads as dimensions of a profile. A text is named TRACE_TEXT, for the whole line
 * that the format prints, or FIELD, EVENT.FIELD or SYSTEM:EVENT.FIELD. After any of those,
 * RAW_SUFFIX asks for values by their types, without the format.
 */
#pragma once

#include "model/session.h"

#define TRACE_TEXT "trace"
#define RAW_SUFFIX "/raw"
/* No payload's: the fold keeps the process's arguments under this name, unescaped. */
#define ARGUMENTS_TEXT "arguments"

/* The field that `name` means in this event, or NULL. */
const struct tp_field *profile_text_field(const struct event *event, const char *name);

struct profile_texts *profile_texts_new(struct session *session, const string_list *names);
void profile_texts_free(struct profile_texts *texts);
bool profile_texts_need_symbols(const struct profile_texts *texts);
/* The text that the name at `index` has for a sample: interned and escaped; or NULL. */
const char *profile_text(struct profile_texts *texts, size_t index, const struct sample *sample,
			 struct resolver *resolver);
