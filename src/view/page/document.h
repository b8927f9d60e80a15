/* The page around its data, and what every part of that data is written with. */
#pragma once

#include "base/atomic_file.h"
#include "base/json_members.h"

enum {
	MOST_DATA_BYTES = 8000000 /* so that the page can be mailed, and opens at once */
};

/* Writes the page with `data`, a JSON object, in it, and commits the file. */
struct error *document_write(struct atomic_file *file, const struct outbuf *data);

/* Text from a recording, spelled as the terminal shows it; null for NULL. */
void out_label(struct outbuf *out, const char *text);
void out_label_member(struct outbuf *out, const char *key, const char *text);
void out_number_member(struct outbuf *out, const char *key, uint64_t value);
void out_double_member(struct outbuf *out, const char *key, double value);
