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
	/* Both records open with a pid, a tid and a second form of the code's address. */
	JIT_UNUSED_FIELDS_SIZE = 16
};

struct jitdump {
	struct jit_table *table;
	bool keep_mangled;
	struct intmap code_by_index; /* of struct loaded_code, for moves */
};

struct loaded_code {
	const char *mangled, *name;
	struct jit_body body;
};

static void read_load(struct jitdump *dump, struct cursor *record, uint64_t time)
{
	uint64_t start = cursor_u64(record), size = cursor_u64(record), index = cursor_u64(record);
	const char *name = cursor_string(record);
	autofree char *plain = dump->keep_mangled ? NULL : demangle(name);
	struct arena *arena = &dump->table->names;
	struct loaded_code *code;

	if (record->overrun)
		return;
	code = arena_alloc(arena, sizeof(*code));
	code->mangled = arena_string(arena, name, strlen(name));
	code->name = plain ? arena_string(arena, plain, strlen(plain)) : code->mangled;
	/* A record that lacks the bytes still gives the name. */
	code->body =
		(struct jit_body){ size <= cursor_left(record) ? record->pos : NULL, start, size };
	intmap_put(&dump->code_by_index, index, code);
	jit_table_add(dump->table, start, size, time, code->mangled, *name ? code->name : NULL,
		      &code->body);
}

static void read_move(struct jitdump *dump, struct cursor *record, uint64_t time)
{
	static const struct loaded_code unknown = { 0 };
	uint64_t from = cursor_u64(record), to = cursor_u64(record), size = cursor_u64(record);
	const struct loaded_code *code = intmap_get(&dump->code_by_index, cursor_u64(record));

	if (record->overrun)
		return;
	if (!code)
		code = &unknown;
	jit_table_add(dump->table, from, size, time, NULL, NULL, NULL);
	jit_table_add(dump->table, to, size, time, code->mangled, code->name, &code->body);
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
		if (file->overrun || (type != JIT_CODE_LOAD && type != JIT_CODE_MOVE))
			continue;
		cursor_take(&record, JIT_UNUSED_FIELDS_SIZE);
		(type == JIT_CODE_LOAD ? read_load : read_move)(dump, &record, time);
		if (record.overrun)
			return error_at(offset, "a record is shorter than its fields");
	}
	return NULL;
}

struct error *jitdump_parse(struct bytes file, bool keep_mangled, struct jit_table *table,
			    struct jitdump_clock *clock)
{
	struct jitdump dump = { .table = table, .keep_mangled = keep_mangled };
	struct cursor cursor = cursor_over(file.data, file.size, false);
	uint32_t magic = cursor_u32(&cursor), header_size;
	struct error *error;

	cursor.swap = magic != JITDUMP_MAGIC;
	if (cursor.swap && bswap_32(magic) != JITDUMP_MAGIC)
		return error_new("it is not a jitdump");
	cursor_u32(&cursor); /* version */
	header_size = cursor_u32(&cursor);
	table->machine = cursor_u32(&cursor);
	cursor_take(&cursor, 2 * sizeof(uint32_t)); /* pad, pid */
	*clock = (struct jitdump_clock){ .opened = cursor_u64(&cursor), .first = UINT64_MAX };
	clock->counts_cycles = cursor_u64(&cursor) & JITDUMP_COUNTS_CYCLES;
	cursor_take(&cursor, (uint64_t)header_size - JITDUMP_HEADER_SIZE);
	if (cursor.overrun)
		return error_new("its header is damaged");
	error = read_records(&dump, &cursor, file.data);
	intmap_free(&dump.code_by_index);
	vec_each(load, &table->loads) {
		clock->first = MIN(clock->first, load->time);
		clock->last = MAX(clock->last, load->time);
	}
	return error;
}
