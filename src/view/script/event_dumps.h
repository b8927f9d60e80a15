/* --per-event-dump: a file for each event that has lines. All appear once the pass is over. */
#pragma once

#include "base/atomic_file.h"
#include "format/header.h"

/* All zeros but for the first two is one with no lines yet. */
struct event_dumps {
	const struct header *header;
	const char *prefix;
	VEC(struct event_dump *) dumps; /* by event; those of one name share the first's */
};

/* Takes the text of one sample out of `out`. */
struct error *event_dumps_add(struct event_dumps *self, const struct event *event,
			      struct outbuf *out);
/* Appends a line about each file. */
struct error *event_dumps_commit(struct event_dumps *self, struct outbuf *out);
void event_dumps_free(struct event_dumps *self);
