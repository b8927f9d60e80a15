#include "symbols/perf_map.h"

#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <unistd.h>

#include "base/files.h"
#include "base/radix.h"
#include "base/vec.h"
#include "symbols/symbol_table.h"
#include "symbols/text_lines.h"

enum {
	LONGEST_PERF_MAP = 1 << 30,
	/* A recording may have thousands of short maps, and they cannot all be kept open. */
	LONGEST_IN_MEMORY = 4 << 20,
	READ_SIZE = 128 << 10,
	USUAL_LINE_SIZE = 256,
	LOOKAHEAD = 16
};

typedef VEC(uint64_t) address_list;
typedef VEC(uint32_t) line_list;

struct perf_map {
	int fd;		     /* or -1, and then: */
	char *text;	     /* the file */
	uint32_t size;	     /* as it was when loaded */
	line_list offsets;   /* in the file, by line; only lines that describe code are counted */
	address_list starts; /* of the ranges, each of which ends at the next */
	line_list owners;    /* by range: its line */
	_Atomic(struct symbol *) *symbols; /* by line */
};

/* What loading needs to know of each line. */
struct map_extents {
	address_list starts, ends;
	bool has_text, has_entries;
};

/* Appends up to `size` bytes, and returns how many, or -1. */
static ssize_t read_at(const struct perf_map *map, size_t offset, size_t size, struct outbuf *text)
{
	ssize_t count = (ssize_t)MIN(size, map->size - offset);
	char *room = out_reserve(text, (size_t)count);

	if (map->text)
		memcpy(room, map->text + offset, (size_t)count);
	else
		count = TEMP_FAILURE_RETRY(pread(map->fd, room, (size_t)count, (off_t)offset));
	text->size += (size_t)MAX(count, 0);
	return count;
}

/* Returns the name, or NULL if the line is not an entry. */
static char *parse_line(char *line, uint64_t *start, uint64_t *end)
{
	char *name = take_hex_field(skip_blanks(line), start);

	name = name ? take_hex_field(name, end) : NULL;
	if (!name || !*name)
		return NULL;
	*end += *start;
	return name;
}

static void add_lines(struct perf_map *map, struct map_extents *extents, struct text_lines lines,
		      size_t offset)
{
	const char *first = lines.next;

	for (char *line, *line_end; (line = text_lines_next(&lines, &line_end));) {
		uint64_t start, end;

		extents->has_text |= line_end > line;
		if (!parse_line(line, &start, &end))
			continue;
		extents->has_entries = true;
		if (end <= start)
			continue;
		vec_push(&extents->starts, start);
		vec_push(&extents->ends, end);
		vec_push(&map->offsets, (uint32_t)(offset + (size_t)(line - first)));
	}
}

static struct error *read_extents(struct perf_map *map, struct map_extents *extents)
{
	scoped(outbuf_free) struct outbuf text = { 0 };
	size_t offset = 0; /* of the text */

	for (ssize_t count = 1; count;) {
		count = read_at(map, offset + text.size, READ_SIZE, &text);
		if (count < 0)
			return error_errno("reading failed");
		if (count && !memchr(text.data + text.size - count, '\n', (size_t)count))
			continue;
		if (!offset)
			TRY(text_lines_check(&text));

		struct text_lines lines =
			offset ? (struct text_lines){ text.data } : text_lines_over(&text);
		char *end = text.data + text.size;

		lines.end = count ? (char *)memrchr(text.data, '\n', text.size) + 1 : end;
		add_lines(map, extents, lines, offset + (size_t)(lines.next - text.data));
		offset += (size_t)(lines.end - text.data);
		text.size = (size_t)(end - lines.end);
		memmove(text.data, lines.end, text.size);
	}
	if (extents->has_text && !extents->has_entries)
		return error_new("none of its lines is START SIZE NAME in UTF-8, with the numbers "
				 "in hexadecimal");
	return NULL;
}

/* A binary heap, with the latest line on top. */
static void push_line(line_list *heap, uint32_t line)
{
	size_t at = heap->count;

	vec_push(heap, line);
	for (; at && heap->items[(at - 1) / 2] < line; at = (at - 1) / 2)
		heap->items[at] = heap->items[(at - 1) / 2];
	heap->items[at] = line;
}

static void pop_line(line_list *heap)
{
	uint32_t moved = heap->items[--heap->count];
	size_t at = 0;

	for (size_t child; (child = 2 * at + 1) < heap->count; at = child) {
		child += child + 1 < heap->count && heap->items[child + 1] > heap->items[child];
		if (heap->items[child] < moved)
			break;
		heap->items[at] = heap->items[child];
	}
	heap->items[at] = moved;
}

/*
 * Sweeps upwards, with the lines that have begun. A range lasts until another line is seen: its
 * symbol tells where it ends, so gaps need no range.
 */
static void flatten(struct perf_map *map, struct map_extents *extents)
{
	size_t count = extents->starts.count;
	const uint64_t *starts = extents->starts.items, *ends = extents->ends.items;
	autofree uint32_t *order = xreallocarray(NULL, count, sizeof(*order));
	line_list open = { 0 };

	for (uint32_t line = 0; line < count; line++)
		order[line] = line;
	radix_sort(extents->starts.items, order, count);
	for (size_t next = 0; next < count || open.count;) {
		uint64_t at = MIN(next < count ? starts[next] : UINT64_MAX,
				  open.count ? ends[open.items[0]] : UINT64_MAX);

		while (open.count && ends[open.items[0]] <= at)
			pop_line(&open);
		for (; next < count && starts[next] == at; next++) {
			uint32_t line = order[next];

			__builtin_prefetch(&ends[order[MIN(next + LOOKAHEAD, count - 1)]]);
			if (!open.count || line > open.items[0] || ends[line] > ends[open.items[0]])
				push_line(&open, line);
		}
		if (open.count && (!map->owners.count || vec_last(&map->owners) != open.items[0])) {
			vec_push(&map->starts, at);
			vec_push(&map->owners, open.items[0]);
		}
	}
	vec_free(&open);
}

static struct error *hold_file(struct perf_map *map, int fd)
{
	struct outbuf text = { 0 };
	ssize_t count;

	if (map->size > LONGEST_IN_MEMORY) {
		map->fd = fcntl(fd, F_DUPFD_CLOEXEC, 0);
		return map->fd < 0 ? error_errno("it cannot be kept open") : NULL;
	}
	count = read_at(&(struct perf_map){ fd, .size = map->size }, 0, map->size, &text);
	map->text = text.data;
	map->size = (uint32_t)text.size;
	return count < 0 ? error_errno("reading failed") : NULL;
}

struct error *perf_map_load(int fd, uint64_t file_size, struct perf_map **loaded)
{
	if (file_size > LONGEST_PERF_MAP)
		return error_new("it is longer than the limit of %d bytes", LONGEST_PERF_MAP);

	struct perf_map *map = xmalloc(sizeof(*map));
	struct map_extents extents = { 0 };

	*map = (struct perf_map){ .fd = -1, .size = (uint32_t)file_size };

	struct error *error = hold_file(map, fd) ?: read_extents(map, &extents);

	*loaded = !error && map->offsets.count ? map : NULL;
	if (*loaded) {
		flatten(map, &extents);
		map->symbols = xcalloc(map->offsets.count, sizeof(*map->symbols));
	} else {
		perf_map_free(map);
	}
	vec_free(&extents.starts);
	vec_free(&extents.ends);
	return error;
}

/* One allocation with its name. It covers nothing if the line is no longer there. */
static struct symbol *read_symbol(const struct perf_map *map, uint32_t offset)
{
	scoped(outbuf_free) struct outbuf text = { 0 };
	struct symbol read = { .binding = STB_GLOBAL }, *symbol;
	char *line, *end, *name;

	while (read_at(map, offset + text.size, USUAL_LINE_SIZE + text.size, &text) > 0 &&
	       !memchr(text.data, '\n', text.size))
		;
	line = text_lines_next(&(struct text_lines){ text.data, text.data + text.size }, &end);
	name = line ? parse_line(line, &read.start, &read.end) : NULL;
	if (!name)
		return xcalloc(1, sizeof(*symbol));
	symbol = xmalloc(sizeof(*symbol) + (size_t)(end - name) + 1);
	read.name = read.mangled = memcpy(symbol + 1, name, (size_t)(end - name) + 1);
	*symbol = read;
	return symbol;
}

const struct symbol *perf_map_find(const struct perf_map *map, uint64_t address)
{
	size_t range = count_up_to(map->starts.items, map->starts.count, address);

	if (!range)
		return NULL;

	uint32_t line = map->owners.items[range - 1];
	const struct symbol *symbol =
		atomic_load(&map->symbols[line])
			?: symbol_publish(&map->symbols[line],
					  read_symbol(map, map->offsets.items[line]));

	return symbol->start <= address && address < symbol->end ? symbol : NULL;
}

void perf_map_free(struct perf_map *map)
{
	if (!map)
		return;
	for (size_t line = 0; map->symbols && line < map->offsets.count; line++)
		free(atomic_load_explicit(&map->symbols[line], memory_order_relaxed));
	free((void *)map->symbols);
	vec_free(&map->offsets);
	vec_free(&map->starts);
	vec_free(&map->owners);
	free(map->text);
	close_fd(&map->fd);
	free(map);
}
