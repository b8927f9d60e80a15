/* `script -F srccode`: the text of the source line that a sample is at. Serial. */
#pragma once

#include "base/outbuf.h"
#include "model/resolver.h"

struct source_code *source_code_new(void);
void source_code_free(struct source_code *code);
/* The line, and the rest of its file after it; NULL if it cannot be read. */
const char *source_code_line(struct source_code *code, const struct source_site *site);
/* Prints nothing if the thread is still at the same line, or the file cannot be read. */
void source_code_print(struct source_code *code, struct resolver *resolver,
		       const struct sample *sample, struct outbuf *out);
