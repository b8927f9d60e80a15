#include "symbols/jit_lines.h"

#include <elf.h>

#include "base/cursor.h"
#include "base/outbuf.h"

enum {
	ENTRY_FIELDS_SIZE = 16, /* an address, a line and a column; then comes the file's name */
	MOST_PADDING = 7,
	FREED_PREFIX_SIZE = 16, /* what free() overwrites */
};

struct line_reader {
	const struct jit_function *function;
	struct cursor entries;
	uint64_t first_address; /* that an entry for the function's first byte has */
};

/* V8 adds the size of the header that perf once put before a function's code. */
static uint64_t address_bias(const struct jit_table *table)
{
	if (!table->is_from_v8)
		return 0;
	return jit_table_is_32_bit(table) ? sizeof(Elf32_Ehdr) : sizeof(Elf64_Ehdr);
}

static bool is_text(struct bytes name)
{
	for (size_t at = 0, length; at < name.size; at += length) {
		length = utf8_length((const char *)name.data + at, name.size - at);
		if (!length || name.data[at] < ' ')
			return false;
	}
	return true;
}

/* V8 calls a function "KIND:NAME SCRIPT:LINE:COLUMN". This is all up to the script's end. */
static struct bytes name_up_to_line(const char *name)
{
	const char *column = strrchr(name, ':');
	const char *line = column ? memrchr(name, ':', (size_t)(column - name)) : NULL;

	return (struct bytes){ (const uint8_t *)name, line ? (size_t)(line - name) : 0 };
}

/* The function's script, if `freed` is what is left of that name; or else empty. */
static struct bytes own_script(const struct line_reader *reader, struct bytes freed)
{
	struct bytes name = name_up_to_line(reader->function->symbol->mangled);
	size_t lost = MIN(freed.size, FREED_PREFIX_SIZE);

	if (freed.size >= name.size)
		return (struct bytes){ 0 };

	const uint8_t *script = name.data + name.size - freed.size;

	if (script[-1] != ' ' || memcmp(script + lost, freed.data + lost, freed.size - lost) != 0)
		return (struct bytes){ 0 };
	return (struct bytes){ script, freed.size };
}

static bool starts_entry(const struct line_reader *reader, const uint8_t *at)
{
	return reader->entries.end - at > ENTRY_FIELDS_SIZE &&
	       load_u64(at, reader->entries.swap) - reader->first_address <=
		       reader->function->body->size;
}

/*
 * The V8 of Node.js 20 writes the name from memory that it has freed. The length is right, but the
 * start is overwritten, with NULs among other bytes. So a name ends where the next entry starts.
 */
static struct bytes take_v8_file(struct line_reader *reader, bool is_last)
{
	struct cursor *entries = &reader->entries;
	struct bytes name = { entries->pos, 0 };

	for (; name.size < cursor_left(entries); name.size++) {
		const uint8_t *next = name.data + name.size + 1;

		if (next[-1] ||
		    (is_last ? entries->end - next > MOST_PADDING : !starts_entry(reader, next)))
			continue;

		struct bytes file = is_text(name) ? name : own_script(reader, name);

		/* The last name may yet reach into what looks like padding. */
		if (file.size || !is_last || next == entries->end) {
			entries->pos = next;
			return file;
		}
	}
	entries->overrun = true;
	return (struct bytes){ 0 };
}

static struct bytes take_file(struct cursor *entries, struct bytes previous)
{
	const char *name = cursor_string(entries);

	return strcmp(name, "\xff") ? (struct bytes){ (const uint8_t *)name, strlen(name) }
				    : previous;
}

/* Entries nearly always come by address. Of two for one address, the later holds. */
static void insert_row(jit_line_list *rows, struct jit_line row)
{
	size_t at = rows->count;

	while (at && rows->items[at - 1].offset > row.offset)
		at--;
	if (at && rows->items[at - 1].offset == row.offset) {
		rows->items[at - 1] = row;
		return;
	}
	vec_push(rows, row);
	memmove(rows->items + at + 1, rows->items + at, (rows->count - 1 - at) * sizeof(row));
	rows->items[at] = row;
}

jit_line_list jit_lines_of(const struct jit_function *function)
{
	const struct jit_table *table = function->table;
	const struct jit_body *body = function->body;
	struct line_reader reader = { function,
				      cursor_over(body->lines.data, body->lines.size, table->swap),
				      body->address + address_bias(table) };
	struct cursor *entries = &reader.entries;
	jit_line_list rows = { 0 };
	struct jit_line row = { 0 };

	if (function->is_ambiguous)
		return rows;
	for (uint64_t left = cursor_u64(entries); left && !entries->overrun; left--) {
		row.offset = cursor_u64(entries) - reader.first_address;
		row.line = cursor_u32(entries);
		cursor_u32(entries); /* a column, or a discriminator */
		row.file = table->is_from_v8 ? take_v8_file(&reader, left == 1)
					     : take_file(entries, row.file);
		if (row.offset < body->size)
			insert_row(&rows, row);
	}
	if (entries->overrun)
		rows.count = 0;
	return rows;
}
