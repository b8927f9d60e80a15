#include "symbols/kallsyms_stream.h"

#include <errno.h>
#include <pthread.h>
#include <unistd.h>

#include "base/bisect.h"
#include "base/files.h"
#include "base/prefault.h"
#include "symbols/kallsyms.h"
#include "symbols/text_lines.h"

enum {
	PIECE_SIZE = 28 << 10,
	READ_SIZE = 4 << 10 /* the kernel gives a page at a time */
};

struct kallsyms_piece {
	uint64_t start;
	/* It ends with the first line of the next piece, which says where its last symbol ends. */
	struct outbuf text;
	size_t own_size;
	struct kallsyms parsed;
	struct symbol_table table;
};

struct kallsyms_stream {
	const char *path;
	bool keep_mangled;
	uint64_t bias;

	/* These belong to the thread that set `is_reading`, and after the last piece to the lock.
	 */
	int fd;
	struct outbuf unfinished;
	struct error *error;

	pthread_mutex_t lock; /* guards the rest, and is not held while reading */
	pthread_cond_t has_read;
	VEC(struct kallsyms_piece *) pieces;
	uint64_t covered; /* the pieces hold every address below this */
	bool is_reading, has_last_piece;
};

struct error *kallsyms_stream_open(const char *path, bool keep_mangled,
				   struct kallsyms_stream **stream)
{
	struct kallsyms_stream opened = { path, keep_mangled, .lock = PTHREAD_MUTEX_INITIALIZER,
					  .has_read = PTHREAD_COND_INITIALIZER };
	struct stat status;

	TRY(open_regular(path, &opened.fd, &status));
	*stream = xmemdup(&opened, sizeof(opened));
	return NULL;
}

void kallsyms_stream_free(struct kallsyms_stream *stream)
{
	if (!stream)
		return;
	vec_each(piece, &stream->pieces) {
		symbol_table_free(&(*piece)->table);
		kallsyms_free(&(*piece)->parsed);
		outbuf_free(&(*piece)->text);
		free(*piece);
	}
	vec_free(&stream->pieces);
	outbuf_free(&stream->unfinished);
	error_free(stream->error);
	close_fd(&stream->fd);
	pthread_cond_destroy(&stream->has_read);
	pthread_mutex_destroy(&stream->lock);
	free(stream);
}

/* False at the end of the file, or if it cannot be read. */
static bool read_more(struct kallsyms_stream *stream)
{
	struct outbuf *text = &stream->unfinished;
	ssize_t size =
		TEMP_FAILURE_RETRY(read(stream->fd, out_reserve(text, READ_SIZE), READ_SIZE));

	if (size < 0)
		stream->error = error_errno("cannot read %s", stream->path);
	text->size += (size_t)MAX(size, 0);
	return size > 0;
}

/* The start of the line that `at` is in, or whose line end it is. */
static char *line_around(char *text, const char *at)
{
	char *newline = memrchr(text, '\n', (size_t)(at - text));

	return newline ? newline + 1 : text;
}

struct piece_boundary {
	size_t line, line_end;
	uint64_t address;
	bool is_among_modules;
};

/* A piece may start at a function that is the first line at its address. Finds a late one. */
static bool find_boundary(const struct outbuf *text, size_t from, struct piece_boundary *boundary)
{
	char *first = text->data, *end = line_around(first, first + text->size);

	for (char *line; end > first + from && (line = line_around(first, end - 1)) > first;
	     end = line) {
		uint64_t before;
		const char *type = take_hex_field(line, &boundary->address);

		boundary->is_among_modules = end[-2] == ']';
		if (boundary->is_among_modules)
			return false;
		if (type && (*type == 't' || *type == 'T') && type[1] == ' ' && type[2] != '$' &&
		    take_hex_field(line_around(first, line - 1), &before) &&
		    before < boundary->address) {
			boundary->line = (size_t)(line - first);
			boundary->line_end = (size_t)(end - first);
			return true;
		}
	}
	return false;
}

/* Sets where the next piece starts, or 0 if there is none. */
static struct kallsyms_piece *read_piece(struct kallsyms_stream *stream, uint64_t *next_start)
{
	struct kallsyms_piece *piece = xcalloc(1, sizeof(*piece));
	struct outbuf *text = &stream->unfinished;
	struct piece_boundary boundary = { 0 };
	bool is_bounded = false;

	prefault(out_reserve(text, PIECE_SIZE), PIECE_SIZE);
	for (size_t seen = 0; !is_bounded && !boundary.is_among_modules && read_more(stream);
	     seen = text->size)
		is_bounded = text->size + READ_SIZE >= PIECE_SIZE &&
			     find_boundary(text, seen, &boundary);
	if (!is_bounded) {
		char *end = line_around(text->data, text->data + text->size);

		boundary = (struct piece_boundary){ 0 };
		boundary.line = boundary.line_end = stream->error ? 0 : (size_t)(end - text->data);
	}
	piece->text = *text;
	*text = (struct outbuf){ 0 };
	out_bytes(text, piece->text.data + boundary.line, piece->text.size - boundary.line);
	piece->text.size = boundary.line_end;
	piece->own_size = boundary.line;
	*next_start = boundary.address;
	return piece;
}

/* Under the lock: adds a piece, or waits for the thread that is adding one. */
static void advance(struct kallsyms_stream *stream)
{
	struct kallsyms_piece *piece;
	uint64_t next_start;

	if (stream->is_reading) {
		pthread_cond_wait(&stream->has_read, &stream->lock);
		return;
	}
	stream->is_reading = true;
	pthread_mutex_unlock(&stream->lock);
	piece = read_piece(stream, &next_start);
	pthread_mutex_lock(&stream->lock);
	piece->start = stream->covered;
	vec_push(&stream->pieces, piece);
	stream->covered = next_start;
	stream->has_last_piece = !next_start;
	stream->is_reading = false;
	pthread_cond_broadcast(&stream->has_read);
}

static bool has_passed(const struct kallsyms_stream *stream, uint64_t address)
{
	return stream->has_last_piece || address - stream->bias < stream->covered;
}

/* Parsing alters the text, so it is done on a copy. */
static void parse_piece(struct kallsyms_piece *piece)
{
	if (piece->parsed.text.size)
		return;
	out_bytes(&piece->parsed.text, piece->text.data, piece->text.size);
	error_free(kallsyms_parse(&piece->parsed));
}

bool kallsyms_stream_place(struct kallsyms_stream *stream, const char *anchor, uint64_t address,
			   uint64_t *bias)
{
	const struct symbol_row *row = NULL;

	pthread_mutex_lock(&stream->lock);
	while (!row && !stream->has_last_piece) {
		advance(stream);
		parse_piece(vec_last(&stream->pieces));
		row = symbol_row_named(&vec_last(&stream->pieces)->parsed.kernel, anchor);
	}
	pthread_mutex_unlock(&stream->lock);
	if (!row || !row->start)
		return false;
	*bias = stream->bias = address - row->start;
	return true;
}

static struct kallsyms_piece *piece_at(const struct kallsyms_stream *stream, uint64_t address)
{
	size_t next = bisect(i, 1, stream->pieces.count,
			     stream->pieces.items[i]->start <= address - stream->bias);

	return stream->pieces.items[next - 1];
}

const struct symbol *kallsyms_stream_find(struct kallsyms_stream *stream, uint64_t address)
{
	struct kallsyms_piece *piece;

	pthread_mutex_lock(&stream->lock);
	while (!has_passed(stream, address))
		advance(stream);
	piece = piece_at(stream, address);
	if (!piece->table.chosen) {
		parse_piece(piece);
		piece->table = (struct symbol_table){ piece->parsed.kernel, stream->bias,
						      stream->keep_mangled, ALIAS_STRONGEST };
		piece->parsed.kernel = (symbol_rows){ 0 };
		symbol_table_finish(&piece->table);
	}
	pthread_mutex_unlock(&stream->lock);
	return symbol_table_find(&piece->table, address);
}

void kallsyms_stream_read_ahead(struct kallsyms_stream *stream, uint64_t address,
				const _Atomic bool *stop)
{
	pthread_mutex_lock(&stream->lock);
	while (!has_passed(stream, address) && !*stop)
		advance(stream);
	pthread_mutex_unlock(&stream->lock);
}

struct error *kallsyms_stream_text(struct kallsyms_stream *stream, struct outbuf *text)
{
	pthread_mutex_lock(&stream->lock);
	while (!stream->has_last_piece)
		advance(stream);
	if (!stream->error)
		stream->error = read_to_end(stream->fd, stream->path, LONGEST_KALLSYMS,
					    &stream->unfinished);
	vec_each(piece, &stream->pieces)
		out_bytes(text, (*piece)->text.data, (*piece)->own_size);
	out_bytes(text, stream->unfinished.data, stream->unfinished.size);

	struct error *error = stream->error ? error_new("%s", stream->error->message) : NULL;

	pthread_mutex_unlock(&stream->lock);
	return error;
}
