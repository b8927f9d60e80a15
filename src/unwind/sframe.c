#include "unwind/sframe.h"

#include <dwarf.h>
#include <elf.h>

#include "base/cursor.h"

enum {
	MAGIC = 0xdee2,
	IS_SORTED = 1,
	STARTS_ARE_SELF_RELATIVE = 4,
	REPEATS = 0x10, /* of a function whose rows describe each block of it, as in a PLT */
	FLEXIBLE = 1,
	S390X_FRAME_POINTER = 11,
	MOST_WORDS = 15,
};

struct sframe_index {
	struct sframe_table table;
	unsigned version, flags, entry_size;
	int8_t fixed_fp, fixed_return; /* from the CFA; 0 if the rows have them */
	uint32_t count;
	struct cursor entries, rows;
};

struct sframe_function {
	uint64_t start;
	uint32_t size, row_count;
	uint8_t info, type, block_size;
	struct cursor rows;
};

struct sframe_row {
	bool is_by_sp;
	unsigned count, word_size;
	int32_t words[MOST_WORDS];
};

static struct cursor cursor_from(struct cursor cursor, uint64_t offset)
{
	cursor_take(&cursor, offset);
	return cursor;
}

static bool read_index(struct sframe_table table, struct sframe_index *index)
{
	static const uint8_t entry_sizes[] = { [1] = 17, [2] = 20, [3] = 16 };
	struct cursor in = cursor_over(table.bytes.data, table.bytes.size, false);
	uint16_t magic = cursor_u16(&in);

	in.swap = magic != MAGIC;
	index->table = table;
	index->version = cursor_u8(&in);
	index->flags = cursor_u8(&in);
	if ((in.swap && bswap_16(magic) != MAGIC) || !index->version ||
	    index->version >= ARRAY_SIZE(entry_sizes))
		return false;
	index->entry_size = entry_sizes[index->version];
	cursor_u8(&in); /* the ABI, which the ELF header has told */
	index->fixed_fp = (int8_t)cursor_u8(&in);
	index->fixed_return = (int8_t)cursor_u8(&in);

	uint8_t extra_size = cursor_u8(&in);

	index->count = cursor_u32(&in);
	cursor_u64(&in); /* how many rows, and their size */

	uint32_t entries_at = cursor_u32(&in), rows_at = cursor_u32(&in);

	cursor_take(&in, extra_size);
	index->entries = cursor_from(in, entries_at);
	index->rows = cursor_from(in, rows_at);
	return index->count <= cursor_left(&index->entries) / index->entry_size;
}

static struct sframe_function function_at(const struct sframe_index *index, uint32_t number)
{
	struct cursor in = cursor_from(index->entries, (uint64_t)number * index->entry_size);
	struct sframe_function function = { index->table.address };

	if (index->flags & STARTS_ARE_SELF_RELATIVE)
		function.start += index->table.bytes.size - cursor_left(&in);
	function.start +=
		index->version == 3 ? cursor_u64(&in) : (uint64_t)(int32_t)cursor_u32(&in);
	function.size = cursor_u32(&in);
	function.rows = cursor_from(index->rows, cursor_u32(&in));
	if (index->version == 3) {
		function.row_count = cursor_u16(&function.rows);
		function.info = cursor_u8(&function.rows);
		function.type = cursor_u8(&function.rows) & 31;
		function.block_size = cursor_u8(&function.rows);
	} else {
		function.row_count = cursor_u32(&in);
		function.info = cursor_u8(&in);
		function.block_size = index->version == 2 ? cursor_u8(&in) : 0;
	}
	return function;
}

static bool find_function(const struct sframe_index *index, uint64_t address,
			  struct sframe_function *function)
{
	for (uint32_t low = 0, high = index->count; low < high;) {
		uint32_t tried = index->flags & IS_SORTED ? low + (high - low) / 2 : low;

		*function = function_at(index, tried);
		if (address - function->start < function->size)
			return true;
		if (index->flags & IS_SORTED && address < function->start)
			high = tried;
		else
			low = tried + 1;
	}
	return false;
}

static int32_t take_word(struct cursor *in, unsigned size)
{
	if (size == 1)
		return (int8_t)cursor_u8(in);
	return size == 2 ? (int16_t)cursor_u16(in) : (int32_t)cursor_u32(in);
}

static uint32_t as_unsigned(int32_t word, unsigned size)
{
	return (uint32_t)word & UINT32_MAX >> (32 - 8 * size);
}

static bool find_row(struct sframe_function function, uint64_t address, struct sframe_row *row)
{
	struct cursor *in = &function.rows;
	unsigned start_size = 1U << (function.info & 15);
	uint64_t offset = address - function.start;
	bool is_found = false;

	if (start_size > 4 || (function.info & REPEATS && !function.block_size))
		return false;
	if (function.info & REPEATS)
		offset %= function.block_size;
	for (uint32_t i = 0; i < function.row_count; i++) {
		if (as_unsigned(take_word(in, start_size), start_size) > offset)
			break;

		unsigned info = cursor_u8(in);

		*row = (struct sframe_row){ info & 1, info >> 1 & 15, 1U << (info >> 5 & 3) };
		for (unsigned word = 0; word < row->count; word++)
			row->words[word] = take_word(in, row->word_size);
		if (in->overrun || row->word_size > 4)
			return false;
		is_found = true;
	}
	return is_found;
}

/* A flexible row says with two words where a value is, or with a single 0 that it says nothing. */
static bool take_flexible(const struct sframe_row *row, unsigned *at, struct rule_draft *draft,
			  struct register_source *source)
{
	enum {
		BY_REGISTER = 1,
		IN_MEMORY = 2
	};
	uint32_t control = *at < row->count ? as_unsigned(row->words[(*at)++], row->word_size) : 0;

	if (!control || *at == row->count)
		return false;

	uint8_t base = control >> 3 < REGISTER_COUNT ? (uint8_t)(control >> 3) : NO_REGISTER;

	*source = (struct register_source){ control & IN_MEMORY ? SAVED_AT_CFA : IS_CFA,
					    source->target, .offset = row->words[(*at)++] };
	if (control & BY_REGISTER && control & IN_MEMORY) {
		draft->operations[draft->operation_count] =
			(Dwarf_Op){ DW_OP_bregx, base, (Dwarf_Word)source->offset };
		source->kind = SAVED_AT_EXPRESSION;
		source->offset = (int32_t)draft->operation_count++;
		source->length = 1;
	} else if (control & BY_REGISTER) {
		source->kind = IS_REGISTER;
		source->base = base;
	}
	return true;
}

static void set_saved(const struct unwind_architecture *machine, int32_t offset,
		      struct register_source *source)
{
	/* An odd offset on s390x names the register that holds the value. */
	if (machine->elf_machine == EM_S390 && offset & 1)
		*source = (struct register_source){ IS_REGISTER, source->target,
						    (uint32_t)offset >> 1 < REGISTER_COUNT
							    ? (uint8_t)(offset >> 1)
							    : NO_REGISTER };
	else if (offset)
		*source =
			(struct register_source){ SAVED_AT_CFA, source->target, .offset = offset };
}

bool sframe_rule(struct sframe_table table, const struct unwind_architecture *machine,
		 uint64_t address, struct rule_draft *draft)
{
	struct sframe_index index;
	struct sframe_function function;
	struct sframe_row row;

	if (!table.bytes.size || !read_index(table, &index) ||
	    !find_function(&index, address, &function) || function.type > FLEXIBLE ||
	    !find_row(function, address, &row))
		return false;
	if (!row.count) {
		draft->rule.kind = RULE_ROOT;
		return true;
	}

	bool is_s390x = machine->elf_machine == EM_S390;
	uint8_t fp = is_s390x ? S390X_FRAME_POINTER : machine->fp;
	struct register_source cfa = { IS_REGISTER, .base = row.is_by_sp ? machine->sp : fp,
				       .offset = row.words[0] };
	struct register_source returns = { IS_REGISTER, machine->pc, machine->link };
	struct register_source frame = { IS_REGISTER, fp, fp };
	unsigned at = 0;

	set_saved(machine, index.fixed_return, &returns);
	set_saved(machine, index.fixed_fp, &frame);
	if (function.type != FLEXIBLE) {
		if (!index.fixed_return)
			set_saved(machine, row.words[++at], &returns);
		set_saved(machine, row.words[++at], &frame);
	} else if (take_flexible(&row, &at, draft, &cfa)) {
		take_flexible(&row, &at, draft, &returns);
		take_flexible(&row, &at, draft, &frame);
	} else {
		return false;
	}
	if (is_s390x && cfa.kind == IS_REGISTER)
		cfa.offset = (int32_t)((uint32_t)cfa.offset * 8 + machine->cfa_bias);
	draft->rule.kind = RULE_EXACT;
	draft->rule.cfa = cfa;
	rule_add(&draft->rule, returns);
	if (frame.kind != IS_REGISTER || frame.base != fp)
		rule_add(&draft->rule, frame);
	return true;
}
