#include "symbols/jit_formats.h"

#include "base/cursor.h"
#include "base/hash.h"
#include "symbols/demangle.h"

enum {
	JITDUMP_MAGIC = 0x4a695444,
	JITDUMP_HEADER_SIZE = 40,
	JITDUMP_COUNTS_CYCLES = 1,
	JIT_RECORD_HEADER_SIZE = 16,
	JIT_CODE_LOAD = 0,
	JIT_CODE_MOVE = 1,
	JIT_CODE_DEBUG_INFO = 2,
	JIT_CODE_UNWINDING_INFO = 4,
	/* Loads and moves open with a pid, a tid and a second form of the code's address. */
	JIT_UNUSED_FIELDS_SIZE = 16
};

/* What V8, and Dart after it, put in the header's unused field. */
#define V8_PADDING 0xdeadbeef

struct jitdump {
	struct jit_table *table;
	bool keep_mangled;
	size_t *place;
	struct intmap code_by_index;	/* of struct loaded_code, for moves */
	struct intmap lines_by_address; /* of struct bytes, for code that is yet to be loaded */
	struct jit_body next;		/* the unwind tables of the next load */
};

struct loaded_code {
	const char *mangled, *name;
	struct jit_body body;
};

static void read_load(struct jitdump *dump, struct cursor *record, uint64_t time)
{
	cursor_take(record, JIT_UNUSED_FIELDS_SIZE);

	uint64_t start = cursor_u64(record), size = cursor_u64(record), index = cursor_u64(record);
	const char *name = cursor_string(record);
	autofree char *plain = dump->keep_mangled ? NULL : demangle(name);
	struct arena *arena = &dump->table->names;
	const struct bytes *lines;
	struct loaded_code *code;

	if (record->overrun)
		return;
	code = arena_alloc(arena, sizeof(*code));
	code->mangled = arena_string(arena, name, strlen(name));
	code->name = plain ? arena_string(arena, plain, strlen(plain)) : code->mangled;
	code->body = dump->next;
	/* A record that lacks the bytes still gives the name. */
	code->body.bytes = size <= cursor_left(record) ? record->pos : NULL;
	code->body.address = start;
	code->body.size = size;
	code->body.index = index;
	if ((lines = intmap_remove(&dump->lines_by_address, start)))
		code->body.lines = *lines;
	dump->next = (struct jit_body){ 0 };
	intmap_put(&dump->code_by_index, index, code);
	jit_table_add(dump->table, start, size, time, code->mangled, *name ? code->name : NULL,
		      &code->body);
}

static void read_move(struct jitdump *dump, struct cursor *record, uint64_t time)
{
	static const struct loaded_code unknown = { 0 };

	cursor_take(record, JIT_UNUSED_FIELDS_SIZE);

	uint64_t from = cursor_u64(record), to = cursor_u64(record), size = cursor_u64(record);
	const struct loaded_code *code = intmap_get(&dump->code_by_index, cursor_u64(record));

	if (record->overrun)
		return;
	if (!code)
		code = &unknown;
	jit_table_add(dump->table, from, size, time, NULL, NULL, NULL);
	jit_table_add(dump->table, to, size, time, code->mangled, code->name, &code->body);
}

/* Names are worth having without lines or unwind tables, so damage in these only drops them. */
static void read_lines(struct jitdump *dump, struct cursor record)
{
	uint64_t address = cursor_u64(&record);
	struct bytes lines = cursor_bytes(&record, cursor_left(&record));

	intmap_put(&dump->lines_by_address, address,
		   arena_copy(&dump->table->names, &lines, sizeof(lines)));
}

static void read_unwind_tables(struct jitdump *dump, struct cursor record)
{
	uint64_t size = cursor_u64(&record), index_size = cursor_u64(&record);
	struct jit_body body = { .has_room_for_frames = cursor_u64(&record) >= size };

	body.frames = cursor_bytes(&record, size - index_size);
	body.frame_index = cursor_bytes(&record, index_size);
	dump->next = record.overrun ? (struct jit_body){ 0 } : body;
	dump->table->has_unwind_tables |= dump->next.frames.size > 0;
}

static struct error *read_records(struct jitdump *dump, struct cursor *file, const uint8_t *first)
{
	while (cursor_left(file) >= JIT_RECORD_HEADER_SIZE) {
		uint64_t offset = (uint64_t)(file->pos - first);
		uint32_t type = cursor_u32(file), size = cursor_u32(file);
		uint64_t time = cursor_u64(file);
		struct cursor record;

		/* Some compilers lengthen the file ahead of what they write. */
		if (!type && !size)
			break;
		if (size < JIT_RECORD_HEADER_SIZE)
			return error_at(offset, "a record is shorter than its header");
		record = cursor_slice(file, size - JIT_RECORD_HEADER_SIZE);
		if (file->overrun)
			break;
		if (type == JIT_CODE_LOAD)
			read_load(dump, &record, time);
		else if (type == JIT_CODE_MOVE)
			read_move(dump, &record, time);
		else if (type == JIT_CODE_DEBUG_INFO)
			read_lines(dump, record);
		else if (type == JIT_CODE_UNWINDING_INFO)
			read_unwind_tables(dump, record);
		if (record.overrun)
			return error_at(offset, "a record is shorter than its fields");
		/* Lines and unwind tables are read again, with the load that they lead up to. */
		if (type == JIT_CODE_LOAD || type == JIT_CODE_MOVE)
			*dump->place = (size_t)(file->pos - first);
	}
	return NULL;
}

struct error *jitdump_parse(struct bytes file, size_t *place, bool keep_mangled,
			    struct jit_table *table, struct jitdump_clock *clock)
{
	struct jitdump dump = { .table = table, .keep_mangled = keep_mangled, .place = place };
	struct cursor cursor = cursor_over(file.data, file.size, false);
	uint32_t magic = cursor_u32(&cursor), header_size;
	struct error *error;

	cursor.swap = magic != JITDUMP_MAGIC;
	if (cursor.swap && bswap_32(magic) != JITDUMP_MAGIC)
		return error_new("it is not a jitdump");
	cursor_u32(&cursor); /* version */
	header_size = cursor_u32(&cursor);
	table->machine = cursor_u32(&cursor);
	table->swap = cursor.swap;
	table->is_from_v8 = cursor_u32(&cursor) == V8_PADDING;
	cursor_u32(&cursor); /* pid */
	*clock = (struct jitdump_clock){ .opened = cursor_u64(&cursor), .first = UINT64_MAX };
	clock->counts_cycles = cursor_u64(&cursor) & JITDUMP_COUNTS_CYCLES;
	cursor_take(&cursor, (uint64_t)header_size - JITDUMP_HEADER_SIZE);
	if (cursor.overrun)
		return error_new("its header is damaged");
	if (*place)
		cursor.pos = file.data + MIN(*place, file.size);
	error = read_records(&dump, &cursor, file.data);
	intmap_free(&dump.code_by_index);
	intmap_free(&dump.lines_by_address);
	vec_each(load, &table->loads) {
		clock->first = MIN(clock->first, load->time);
		clock->last = MAX(clock->last, load->time);
	}
	return error;
}
