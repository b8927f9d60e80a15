#include "tracepoint/catalog.h"

#include <endian.h>

#include "base/hash.h"
#include "base/text.h"
#include "base/vec.h"
#include "tracepoint/format_text.h"

struct tp_catalog {
	struct arena arena;
	struct tp_machine machine;
	uint32_t page_size;
	bool big_endian;
	VEC(const struct tp_format *) formats;
	struct intmap by_id, strings;
};

static struct bytes sized_text(struct cursor *cursor)
{
	return cursor_bytes(cursor, cursor_u64(cursor));
}

/* The header's own long is the recorder's, which may be narrower than the kernel's. */
static void read_page_header(struct tp_catalog *catalog, struct bytes text)
{
	struct tp_format page;

	tp_format_parse(&catalog->arena, text, catalog->machine, &page);
	const struct tp_field *commit = tp_format_field(&page, "commit");

	if (commit && (commit->size == 4 || commit->size == 8))
		catalog->machine.long_size = commit->size;
}

static struct error *read_header(struct tp_catalog *catalog, struct cursor *cursor)
{
	const uint8_t *magic = cursor_take(cursor, strlen(TP_MAGIC));

	if (!magic || memcmp(magic, TP_MAGIC, strlen(TP_MAGIC)) != 0)
		return error_new("the tracepoint formats do not start with their signature");
	cursor_string(cursor); /* the version: later ones only add to the end */
	catalog->big_endian = cursor_u8(cursor);
	cursor->swap = catalog->big_endian != (BYTE_ORDER == BIG_ENDIAN);
	catalog->machine = (struct tp_machine){ cursor_u8(cursor) == 4 ? 4 : 8, cursor->swap };
	catalog->page_size = cursor_u32(cursor);

	bool named = strcmp(cursor_string(cursor), "header_page") == 0;

	read_page_header(catalog, sized_text(cursor));
	named &= strcmp(cursor_string(cursor), "header_event") == 0;
	sized_text(cursor);
	if (!named && !cursor->overrun)
		return error_new("the tracepoint formats have a damaged header");
	return NULL;
}

static void read_system(struct tp_catalog *catalog, struct cursor *cursor, const char *name)
{
	const char *system = arena_string(&catalog->arena, name, strlen(name));

	for (uint32_t left = cursor_u32(cursor); left && !cursor->overrun; left--) {
		struct tp_format parsed;

		if (!tp_format_parse(&catalog->arena, sized_text(cursor), catalog->machine,
				     &parsed))
			continue;
		struct tp_format *format = arena_copy(&catalog->arena, &parsed, sizeof(parsed));

		format->system = system;
		format->catalog = catalog;
		vec_push(&catalog->formats, format);
		intmap_put(&catalog->by_id, format->id, format);
	}
}

/* Undoes the kernel's quoting, in place, and drops a final newline. */
static void unquote(char *text)
{
	char *to = text;

	for (const char *from = text; *from && !(*from == '"' && !from[1]); from++) {
		if (*from == '\\' && from[1] && strchr("nt\"", from[1])) {
			from++;
			*to++ = (char)(*from == 'n' ? '\n' : *from == 't' ? '\t' : '"');
		} else {
			*to++ = *from;
		}
	}
	to[to > text && to[-1] == '\n' ? -1 : 0] = '\0';
}

/* Lines like: 0xffffffff82825f24 : "thaw_processes" */
static void read_strings(struct tp_catalog *catalog, struct bytes text)
{
	static const char separator[] = " : \"";
	char *rest = text.size ? arena_string(&catalog->arena, (const char *)text.data, text.size)
			       : NULL;

	while (rest) {
		char *line = strsep(&rest, "\n");
		uint64_t address = strtoull(line, &line, 16);

		if (!starts_with(line, separator))
			continue;
		line += strlen(separator);
		unquote(line);
		intmap_put(&catalog->strings, address, line);
	}
}

static struct error *read_catalog(struct tp_catalog *catalog, struct cursor *cursor)
{
	TRY(read_header(catalog, cursor));
	read_system(catalog, cursor, "ftrace");
	for (uint32_t left = cursor_u32(cursor); left && !cursor->overrun; left--)
		read_system(catalog, cursor, cursor_string(cursor));
	if (cursor->overrun)
		return error_new("the tracepoint formats are cut short or damaged");
	cursor_take(cursor, cursor_u32(cursor)); /* kallsyms, which perf leaves empty */
	read_strings(catalog, cursor_bytes(cursor, cursor_u32(cursor)));
	return NULL;
}

struct error *tp_catalog_parse(struct bytes tracing_data, struct tp_catalog **catalog)
{
	struct cursor cursor = cursor_over(tracing_data.data, tracing_data.size, false);
	struct tp_catalog *parsed = xcalloc(1, sizeof(*parsed));
	struct error *error = read_catalog(parsed, &cursor);

	if (error)
		tp_catalog_free(parsed);
	*catalog = error ? NULL : parsed;
	return error;
}

void tp_catalog_free(struct tp_catalog *catalog)
{
	if (!catalog)
		return;
	intmap_free(&catalog->by_id);
	intmap_free(&catalog->strings);
	vec_free(&catalog->formats);
	arena_free(&catalog->arena);
	free(catalog);
}

const struct tp_format *tp_catalog_find(const struct tp_catalog *catalog, uint64_t id)
{
	return intmap_get(&catalog->by_id, id);
}

size_t tp_catalog_count(const struct tp_catalog *catalog)
{
	return catalog->formats.count;
}

const struct tp_format *tp_catalog_at(const struct tp_catalog *catalog, size_t index)
{
	return catalog->formats.items[index];
}

uint32_t tp_catalog_long_size(const struct tp_catalog *catalog)
{
	return catalog->machine.long_size;
}

uint32_t tp_catalog_page_size(const struct tp_catalog *catalog)
{
	return catalog->page_size;
}

bool tp_catalog_big_endian(const struct tp_catalog *catalog)
{
	return catalog->big_endian;
}

const char *tp_catalog_string(const struct tp_catalog *catalog, uint64_t address)
{
	return intmap_get(&catalog->strings, address);
}
