/* A consumer that turns samples into text on the workers, and writes it in order. */
#pragma once

#include "base/spool.h"
#include "export/json/fields.h"
#include "model/consumer.h"
#include "model/frame_texts.h"

enum {
	STACK_MARK = 1 /* a byte that JSON never has, for a stack that cannot be named yet */
};

/* What a worker prints with. */
struct json_pen {
	struct outbuf *out;
	struct resolver *resolver;
	struct frame_texts *frames;
};

/* Usually the first member of a larger struct. It applies the session's filter. */
struct json_printer {
	struct consumer consumer;
	const struct session *session;
	const struct sink *sink;
	/* Takes samples, and the records that the consumer wants. On any thread. */
	void (*print)(const struct json_printer *self, const struct sample *sample,
		      const struct json_pen *pen);
	/* If not NULL, it takes each text after its size_t, from the first with a STACK_MARK. */
	struct spool *held;
	bool omits_comma;	 /* the next text is a list's first, so its first byte is dropped */
	uint64_t bytes, samples; /* written so far */

	struct json_fields *fields; /* for each event */
	struct frame_texts *frames; /* for each worker */
	size_t *slot_samples;
};

/* The caller may then replace the consumer's `needs`, and set its `wants_record`. */
void printer_init(struct json_printer *printer, const struct session *session,
		  const struct sink *sink,
		  void (*print)(const struct json_printer *self, const struct sample *sample,
				const struct json_pen *pen));
void printer_free(struct json_printer *printer);
/* Writes the text and empties it. Serial. */
struct error *printer_write(struct json_printer *printer, struct outbuf *text);
