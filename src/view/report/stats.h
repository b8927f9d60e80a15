/* Counts of records, as --stats prints them and a dump ends with. */
#pragma once

#include "model/session.h"

struct event_counts {
	uint64_t samples, lost;
};

/* `events` has one for each of the header's. */
void count_record(struct event_counts *events, const struct record *record);
/* After the pass. */
void out_record_counts(struct outbuf *out, const struct session *session,
		       const struct event_counts *events, bool shows_empty);
