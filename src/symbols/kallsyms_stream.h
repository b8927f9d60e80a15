/*
 * The running kernel's own symbols, read only as far as they are asked for. The kernel formats
 * each line as it is read, and lists its own in order of address before those of modules. So the
 * text is kept in pieces that each cover a range, and a piece is parsed when a lookup lands in it.
 * The answers are those of a table of the whole list. Every function is thread-safe.
 */
#pragma once

#include "base/outbuf.h"
#include "symbols/symbol_table.h"

struct kallsyms_stream;

/* Keeps the path. */
struct error *kallsyms_stream_open(const char *path, bool keep_mangled,
				   struct kallsyms_stream **stream);
void kallsyms_stream_free(struct kallsyms_stream *stream);
/* Before any lookup: shifts the list so that `anchor` is at `address`. False if it is not shown. */
bool kallsyms_stream_place(struct kallsyms_stream *stream, const char *anchor, uint64_t address,
			   uint64_t *bias);
/* Waits only until the list has passed the address. */
const struct symbol *kallsyms_stream_find(struct kallsyms_stream *stream, uint64_t address);
/* Reads on until the list has passed the address, or `stop` is set. */
void kallsyms_stream_read_ahead(struct kallsyms_stream *stream, uint64_t address,
				const _Atomic bool *stop);
/* Appends the whole list, with the modules. */
struct error *kallsyms_stream_text(struct kallsyms_stream *stream, struct outbuf *text);
