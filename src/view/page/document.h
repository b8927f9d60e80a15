/* The page around its data, and what every part of that data is written with. */
#pragma once

#include "base/atomic_file.h"
#include "base/json.h"

enum {
	MOST_DATA_BYTES = 8000000 /* so that the page can be mailed, and opens at once */
};

/* Writes the page with `data`, a JSON object, in it, and commits the file. */
struct error *document_write(struct atomic_file *file, const struct outbuf *data);

/* A comma, unless an array or object has just been opened. */
static inline void out_comma(struct outbuf *out)
{
	if (out->size && !strchr("[{", out->data[out->size - 1]))
		out_char(out, ',');
}

/* Starts the next member of an object. */
void out_key(struct outbuf *out, const char *key);
/* Text from a recording, spelled as the terminal shows it; null for NULL. */
void out_label(struct outbuf *out, const char *text);
void out_label_member(struct outbuf *out, const char *key, const char *text);
void out_number_member(struct outbuf *out, const char *key, uint64_t value);
void out_double_member(struct outbuf *out, const char *key, double value);
void out_flag_member(struct outbuf *out, const char *key, bool value);
