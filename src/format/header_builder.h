/* Fills a header from a file's sections or a pipe's records. For the reader alone. */
#pragma once

#include "base/reporter.h"
#include "format/header.h"

enum {
	MAX_EVENTS = 1 << 16,
	MAX_EVENT_IDS = 1 << 24,
	/* An ATTR record that holds only more ids of the event before it. perf knows no such. */
	MISC_MORE_IDS = 1 << 12
};

/* The first PIPE_HEADER_SIZE bytes, or as many as there are: sets `swap` and `is_pipe_format`. */
struct error *header_identify(struct header *header, struct bytes start);

/* Everything but the records of a file that is not in pipe format. */
struct error *header_read_file(struct header *header, struct bytes file,
			       const struct reporter *reporter);

/* Copies `attr`. `ids` holds its 64-bit ids. */
struct error *header_add_event(struct header *header, struct bytes attr, struct cursor ids);
/* Takes in a record that describes the recording, with its payload; ignores any other. */
struct error *header_apply_record(struct header *header, const struct record *record);
void header_add_build_id(struct header *header, const struct record *record);
/* Lets header_tracepoint() find an event, once it has its format. */
void header_index_tracepoint(struct header *header, struct event *event);

/* Decodes the features and names the events, once all have been added. */
void header_seal(struct header *header, const struct reporter *reporter);
void header_free(struct header *header);

/* How many bytes follow a record without being counted in its size. */
uint64_t record_payload_size(const struct record *record);
