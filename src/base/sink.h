/* Where output goes. The library writes only to sinks that it is handed. */
#pragma once

#include "base/error.h"
#include "base/outbuf.h"

struct sink {
	int fd;
	const char *name; /* for messages */
	bool colour;	  /* a person is reading, and wants it */
	bool is_unseen;	  /* nobody reads it until it is whole, so a write may end inside a line */
	/* Of cells, if a spreadsheet may read it. Flushing takes whole lines, and defuses them. */
	const char *separator;
};

static inline struct sink sink_of_cells(struct sink sink, const char *separator)
{
	sink.separator = separator;
	return sink;
}

/* Writes everything or fails. A reader that went away gives the code EPIPE. */
struct error *sink_write(const struct sink *sink, const void *data, size_t size);
/* Writes the buffer and empties it. */
struct error *sink_flush(const struct sink *sink, struct outbuf *out);
/* Writes once enough has gathered to be worth a system call. It may leave the end for later. */
struct error *sink_flush_if_full(const struct sink *sink, struct outbuf *out);
