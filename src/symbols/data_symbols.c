#include "symbols/data_symbols.h"

#include "symbols/binary_state.h"
#include "symbols/elf_symbols.h"

struct binary_data {
	segment_list code, writable;
	bool is_loaded;
	struct symbol_table table;
};

static void read_segments(struct binary_data *data, Elf *elf)
{
	GElf_Phdr header;

	for (int i = 0; gelf_getphdr(elf, i, &header); i++) {
		struct segment segment = { header.p_vaddr, header.p_offset, header.p_filesz,
					   header.p_memsz };

		if (header.p_type == PT_LOAD && header.p_flags & PF_X)
			vec_push(&data->code, segment);
		if (header.p_type == PT_LOAD && header.p_flags & PF_W)
			vec_push(&data->writable, segment);
	}
}

static struct binary_data *data_of(struct data_symbols *symbols, struct binary *binary)
{
	struct binary_data *data = intmap_get(&symbols->by_binary, binary->index);
	struct elf_handle file;

	if (likely(data))
		return data;
	data = xcalloc(1, sizeof(*data));
	intmap_put(&symbols->by_binary, binary->index, data);
	if (binary->identity.kind != BINARY_FILE)
		return data;
	/* Loading is what refuses a file that is not the recorded one. */
	load_once(state_of(binary));
	if (found_file_open(search_further(binary, search_run)->code, &file)) {
		read_segments(data, file.elf);
		elf_handle_close(&file);
	}
	return data;
}

bool data_symbols_bias(struct data_symbols *symbols, struct binary *binary, uint64_t start,
		       uint64_t end, uint64_t offset, uint64_t *bias)
{
	vec_each(code, &data_of(symbols, binary)->code) {
		if (code->offset >= offset &&
		    code->offset - offset + code->file_size <= end - start) {
			*bias = start + (code->offset - offset) - code->address;
			return true;
		}
	}
	return false;
}

/* The names stay in the search's files, which only the holder of the binary's lock may read. */
static void load_symbols(struct binary_data *data, struct binary *binary)
{
	struct binary_state *state = state_of(binary);
	const struct file_search *search = &state->search;
	struct elf_rows rows = { &data->table.rows };

	data->table.keep_mangled = state->table.keep_mangled;
	pthread_mutex_lock(&state->lock);
	elf_add_symbols(&rows, (search->symbols ?: search->code)->elf);
	pthread_mutex_unlock(&state->lock);
	intmap_free(&rows.resolvers);
	symbol_table_finish(&data->table);
	data->is_loaded = true;
}

struct variable_place data_symbols_find(struct data_symbols *symbols, struct binary *binary,
					uint64_t link_address)
{
	struct binary_data *data = data_of(symbols, binary);

	vec_each(segment, &data->writable) {
		if (link_address - segment->address >= segment->memory_size)
			continue;
		if (!data->is_loaded)
			load_symbols(data, binary);

		const struct symbol *symbol = symbol_table_find(&data->table, link_address);

		if (symbol && !symbol->is_label)
			return (struct variable_place){ symbol, link_address - symbol->start };
	}
	return (struct variable_place){ 0 };
}

void data_symbols_free(struct data_symbols *symbols)
{
	intmap_each(slot, &symbols->by_binary) {
		struct binary_data *data = slot->value;

		vec_free(&data->code);
		vec_free(&data->writable);
		symbol_table_free(&data->table);
		free(data);
	}
	intmap_free(&symbols->by_binary);
}
