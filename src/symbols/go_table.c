#include "symbols/go_table.h"

#include "base/bisect.h"
#include "base/text.h"
#include "base/varint.h"

enum {
	HEADER_PREFIX_SIZE = 8, /* the magic number, two zeros, and two sizes */
	MODULE_TEXT_WORD = 22,
	INLINED_CALLS_RUNS = 2, /* which of a function's further runs */
	INLINE_TREE_DATA = 3,	/* which of its data */
	MOST_MODULE_CANDIDATES = 16,
};

static const struct go_layout_facts {
	uint32_t magic;
	uint8_t module_data_word; /* where the module's descriptor has the base of functions' data
				   */
	uint8_t call_size, callee_at; /* of a node of an inline tree; the site follows the callee */
} layouts[] = {
	[GO_1_16] = { 0xfffffffa, 0, 20, 12 },
	[GO_1_18] = { 0xfffffff0, 38, 20, 12 },
	[GO_1_20] = { 0xfffffff1, 40, 16, 4 },
};

static struct cursor cursor_at(const struct go_table *table, struct bytes part, uint64_t offset)
{
	struct cursor cursor = cursor_over(part.data, part.size, table->swap);

	cursor_take(&cursor, offset);
	return cursor;
}

struct cursor go_bytes_at(const struct go_table *table, uint64_t address)
{
	uint64_t offset = UINT64_MAX;

	segments_offset(&table->segments, address, &offset);
	return cursor_at(table, table->image, offset);
}

static uint64_t address_of(const struct go_table *table, const uint8_t *place)
{
	uint64_t address = 0;

	segments_address(&table->segments, (uint64_t)(place - table->image.data), &address);
	return address;
}

static uint64_t read_word(const struct go_table *table, struct cursor *cursor)
{
	return table->word_size == sizeof(uint64_t) ? cursor_u64(cursor) : cursor_u32(cursor);
}

struct go_relocation {
	uint64_t place, value;
};

static bool next_relocation(const struct go_table *table, struct cursor *cursor,
			    struct go_relocation *relocation)
{
	relocation->place = read_word(table, cursor);
	read_word(table, cursor);
	relocation->value = read_word(table, cursor);
	return !cursor->overrun;
}

/* In a program that may be loaded anywhere, some linkers leave pointers zero for the loader. */
static uint64_t pointer_at(const struct go_table *table, uint64_t address)
{
	struct cursor word = go_bytes_at(table, address);
	struct cursor relocations = cursor_at(table, table->relocations, 0);
	uint64_t value = read_word(table, &word);

	for (struct go_relocation next; !value && next_relocation(table, &relocations, &next);)
		if (next.place == address)
			value = next.value;
	return value;
}

/* The runtime's descriptor of a module opens with pointers to the table and to its names. */
static bool is_module(const struct go_table *table, uint64_t address)
{
	return pointer_at(table, address + table->word_size) ==
	       address_of(table, table->names.data);
}

/* 0 if there is none. */
static uint64_t find_module(const struct go_table *table, Elf *elf, uint64_t header)
{
	struct cursor relocations = cursor_at(table, table->relocations, 0);
	struct elf_section section;
	unsigned tries = MOST_MODULE_CANDIDATES;

	if (elf_section_named(elf, ".go.module", &section) ||
	    elf_section_named(elf, ".noptrdata", &section)) {
		struct cursor words = cursor_at(table, elf_section_bytes(&section), 0);

		for (uint64_t at = section.header.sh_addr; tries && !words.overrun;
		     at += table->word_size)
			if (read_word(table, &words) == header && tries-- && is_module(table, at))
				return at;
	}
	for (struct go_relocation next; tries && next_relocation(table, &relocations, &next);)
		if (next.value == header && tries-- && is_module(table, next.place))
			return next.place;
	return 0;
}

/* Go 1.26 has left the start of the code out of the header. */
static bool find_bases(struct go_table *table, Elf *elf, uint64_t header)
{
	uint64_t module = find_module(table, elf, header), word = table->word_size;

	if (module)
		table->data_base =
			pointer_at(table, module + layouts[table->layout].module_data_word * word);
	table->text_base = pointer_at(table, module ? module + MODULE_TEXT_WORD * word
						    : header + HEADER_PREFIX_SIZE + 2 * word);
	return table->text_base;
}

static size_t index_field_size(const struct go_table *table)
{
	return table->layout == GO_1_16 ? table->word_size : sizeof(uint32_t);
}

static bool read_layout(struct go_table *table, struct cursor *header)
{
	uint32_t magic = cursor_u32(header);

	for (size_t i = 0; i < ARRAY_SIZE(layouts); i++) {
		if (layouts[i].magic != magic)
			continue;
		table->layout = (enum go_layout)i;
		if (cursor_u16(header))
			return false;
		table->instruction_unit = cursor_u8(header);
		table->word_size = cursor_u8(header);
		return table->instruction_unit && (table->word_size == sizeof(uint32_t) ||
						   table->word_size == sizeof(uint64_t));
	}
	return false;
}

/* `whole` runs from the header to the end of its section. */
static bool read_header(struct go_table *table, struct bytes whole)
{
	struct bytes *const parts[] = { &table->names, &table->unit_files, &table->paths,
					&table->runs, &table->functions };
	struct cursor header = cursor_at(table, whole, 0);
	uint64_t count, last = 0;

	if (!read_layout(table, &header))
		return false;
	count = read_word(table, &header);
	cursor_take(&header, (table->layout == GO_1_16 ? 1 : 2) * (uint64_t)table->word_size);
	for (size_t i = 0; i < ARRAY_SIZE(parts); i++) {
		uint64_t start = read_word(table, &header);

		if (header.overrun || !start || start < last || start > whole.size)
			return false;
		if (i)
			parts[i - 1]->size = start - last;
		*parts[i] = (struct bytes){ whole.data + start, whole.size - start };
		last = start;
	}
	if (!count || count >= table->functions.size / (2 * index_field_size(table)))
		return false;
	table->function_count = count;
	return true;
}

/* The C linker puts the table amid other data, in a program that may be loaded anywhere. */
static bool search_section(struct go_table *table, Elf *elf, const struct elf_section *section)
{
	struct cursor file = cursor_at(table, table->image, section->header.sh_offset);
	struct bytes bytes = cursor_bytes(&file, section->header.sh_size);
	unsigned tries = MOST_MODULE_CANDIDATES;

	for (size_t at = 0; tries && at < bytes.size; at += sizeof(uint32_t))
		if (read_header(table, (struct bytes){ bytes.data + at, bytes.size - at }) &&
		    tries-- &&
		    (table->layout == GO_1_16 ||
		     find_bases(table, elf, section->header.sh_addr + at)))
			return true;
	return false;
}

bool go_table_section(Elf *elf, struct elf_section *found)
{
	bool is_go = false;

	for (*found = (struct elf_section){ 0 }; elf_next_section(elf, found);) {
		if (ends_with(found->name, ".gopclntab"))
			return found->header.sh_type != SHT_NOBITS;
		is_go |= !strcmp(found->name, ".go.buildinfo");
	}
	return is_go && elf_section_named(elf, ".data.rel.ro", found);
}

bool go_table_open(struct go_table *table, Elf *elf)
{
	struct elf_section section, relocations;
	GElf_Ehdr header;

	*table = (struct go_table){ 0 };
	if (!go_table_section(elf, &section) || !gelf_getehdr(elf, &header))
		return false;
	table->swap = (header.e_ident[EI_DATA] == ELFDATA2MSB) != (BYTE_ORDER == BIG_ENDIAN);
	table->image.data = (const uint8_t *)elf_rawfile(elf, &table->image.size);
	elf_segments(elf, &table->segments);
	if (elf_section_named(elf, ".rela.dyn", &relocations) ||
	    elf_section_named(elf, ".rela", &relocations))
		table->relocations = elf_section_bytes(&relocations);
	if (search_section(table, elf, &section))
		return true;
	go_table_close(table);
	return false;
}

void go_table_close(struct go_table *table)
{
	vec_free(&table->segments);
	*table = (struct go_table){ 0 };
}

/* The index has a start and a record's offset for each function, and then the last one's end. */
static uint64_t index_field(const struct go_table *table, size_t number)
{
	const uint8_t *field = table->functions.data + number * index_field_size(table);

	return index_field_size(table) == sizeof(uint64_t) ? load_u64(field, table->swap)
							   : load_u32(field, table->swap);
}

static uint64_t function_start(const struct go_table *table, size_t index)
{
	return table->text_base + index_field(table, 2 * index);
}

/* NULL unless a string starts there. */
static const char *string_at(const struct go_table *table, struct bytes strings, uint32_t offset)
{
	struct cursor cursor = cursor_at(table, strings, offset);
	const char *text = cursor_string(&cursor);

	return *text && (!offset || !text[-1]) ? text : NULL;
}

/* Two lists end a function's record: further runs, and data. */
static void read_lists(const struct go_table *table, struct cursor *record, uint32_t run_count,
		       uint8_t data_count, struct go_function *function)
{
	struct cursor runs = cursor_slice(record, run_count * (uint64_t)sizeof(uint32_t));
	size_t size = index_field_size(table);

	cursor_take(&runs, INLINED_CALLS_RUNS * sizeof(uint32_t));
	function->inlined_calls = cursor_u32(&runs);
	if (data_count <= INLINE_TREE_DATA)
		return;
	cursor_take(record, (size_t)(record->pos - table->functions.data) % size);
	cursor_take(record, INLINE_TREE_DATA * size);
	function->inline_tree = cursor_take(record, size);
}

bool go_function_at(const struct go_table *table, size_t index, struct go_function *function)
{
	struct cursor record =
		cursor_at(table, table->functions, index_field(table, 2 * index + 1));
	uint32_t run_count;

	*function = (struct go_function){ function_start(table, index),
					  function_start(table, index + 1) };
	cursor_take(&record, index_field_size(table)); /* its start again */
	function->name = string_at(table, table->names, cursor_u32(&record));
	cursor_take(&record, 2 * sizeof(uint32_t)); /* of arguments and deferred calls */
	function->frame_sizes = cursor_u32(&record);
	function->files = cursor_u32(&record);
	function->lines = cursor_u32(&record);
	run_count = cursor_u32(&record);
	function->unit = cursor_u32(&record);
	if (table->layout >= GO_1_20)
		cursor_u32(&record); /* its first line */
	cursor_u8(&record);	     /* its role, whose numbers change with each release */
	function->flags = cursor_u8(&record);
	cursor_u8(&record);
	read_lists(table, &record, run_count, cursor_u8(&record), function);
	return !record.overrun && function->name && function->start < function->end;
}

bool go_function_find(const struct go_table *table, uint64_t address, struct go_function *function)
{
	size_t begun = bisect(i, 0, table->function_count, function_start(table, i) <= address);

	return begun && go_function_at(table, begun - 1, function) && address < function->end;
}

/* Each run is a change of the value, in zigzag form, and a length. No change ends the list. */
bool go_run_find(const struct go_table *table, const struct go_function *function, uint32_t runs,
		 uint64_t address, struct go_run *run)
{
	struct cursor cursor = cursor_at(table, table->runs, runs);
	uint32_t value = UINT32_MAX;

	*run = (struct go_run){ .end = function->start };
	for (bool is_first = true; runs; is_first = false) {
		uint32_t change = cursor_varint(&cursor);

		if (!change && !is_first)
			break;
		value += change & 1 ? ~(change >> 1) : change >> 1;
		run->end += (uint64_t)cursor_varint(&cursor) * table->instruction_unit;
		run->value = (int32_t)value;
		if (address < run->end)
			return !cursor.overrun;
	}
	return false;
}

const char *go_file_path(const struct go_table *table, const struct go_function *function,
			 int32_t number)
{
	struct cursor entry =
		cursor_at(table, table->unit_files,
			  ((uint64_t)function->unit + (uint32_t)number) * sizeof(uint32_t));
	uint32_t offset = cursor_u32(&entry);

	return entry.overrun ? NULL : string_at(table, table->paths, offset);
}

/* 0 if it has none, or it cannot be found. */
static uint64_t inline_tree_address(const struct go_table *table,
				    const struct go_function *function)
{
	if (!function->inline_tree)
		return 0;
	if (table->layout == GO_1_16)
		return pointer_at(table, address_of(table, function->inline_tree));

	uint32_t offset = load_u32(function->inline_tree, table->swap);

	return table->data_base && offset != UINT32_MAX ? table->data_base + offset : 0;
}

bool go_inlined_call_at(const struct go_table *table, const struct go_function *function,
			int32_t number, struct go_inlined_call *call)
{
	const struct go_layout_facts *layout = &layouts[table->layout];
	uint64_t tree = inline_tree_address(table, function);
	struct cursor node = go_bytes_at(table, tree);

	cursor_take(&node, (uint64_t)(uint32_t)number * layout->call_size + layout->callee_at);
	call->callee = string_at(table, table->names, cursor_u32(&node));
	call->site = function->start + cursor_u32(&node);
	return tree && !node.overrun && call->callee && call->site < function->end;
}
