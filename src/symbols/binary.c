/* Questions about one binary. The first loads it; later ones take no lock to name an address. */
#include "symbols/binary_state.h"
#include "symbols/jit.h"

static void load_kernel_code(struct binary_state *state)
{
	const struct binary_identity *identity = &state->binary.identity;

	vec_push(&state->table.rows, (struct symbol_row){ .start = identity->start,
							  .end = identity->start + identity->size,
							  .name = identity->path,
							  .has_size = true });
	set_status(state, BINARY_VERIFIED, NULL);
}

static void (*const loaders[])(struct binary_state *state) = {
	[BINARY_FILE] = load_program,  [BINARY_VDSO] = load_program,
	[BINARY_KERNEL] = load_kernel, [BINARY_MODULE] = load_module,
	[BINARY_JIT] = load_jit,       [BINARY_KERNEL_CODE] = load_kernel_code,
	[BINARY_OTHER] = NULL,
};

static enum alias_rule alias_rule_of(const struct binary_state *state)
{
	const struct search_setting *setting = &state->set->setting;
	enum alias_rule rule = setting->options.aliases;

	if (state->binary.identity.kind != BINARY_FILE ||
	    (rule == ALIAS_LISTED_FIRST && !setting->system.has_stack_dumps))
		return ALIAS_STRONGEST;
	return rule;
}

static void finish_table(const struct binary_state *state, struct symbol_table *table)
{
	elfutils_check_memory();
	if (table->rows.count) {
		table->keep_mangled = state->set->setting.options.keep_mangled;
		table->aliases = alias_rule_of(state);
		symbol_table_finish(table);
	}
}

void load_once(struct binary_state *state)
{
	enum binary_kind kind = state->binary.identity.kind;

	if (likely(state->is_loaded) || !loaders[kind])
		return;
	pthread_mutex_lock(&state->lock);
	if (!state->is_loaded) {
		loaders[kind](state);
		finish_table(state, &state->table);
		state->is_loaded = true;
	}
	pthread_mutex_unlock(&state->lock);
}

void binary_load(struct binary *binary)
{
	struct binary_state *state = state_of(binary);
	const struct binary_identity *identity = &binary->identity;

	load_once(state);
	if (state->stream)
		kallsyms_stream_read_ahead(state->stream, identity->start + identity->size - 1,
					   &state->stops_loading_ahead);
}

void binary_stop_loading(struct binary *binary)
{
	state_of(binary)->stops_loading_ahead = true;
}

static void note_question(struct binary_state *state)
{
	/* Only the first question writes, so that threads share the cache line. */
	if (unlikely(!state->was_asked))
		state->was_asked = true;
}

static struct binary_state *ask(struct binary *binary)
{
	struct binary_state *state = state_of(binary);

	note_question(state);
	load_once(state);
	return state;
}

static const struct symbol *fetched_symbol(struct binary_state *state, uint64_t address)
{
	if (!state->has_fetched_names) {
		pthread_mutex_lock(&state->lock);
		if (!state->has_fetched_names) {
			fetch_names(state);
			finish_table(state, &state->fetched);
			state->has_fetched_names = true;
		}
		pthread_mutex_unlock(&state->lock);
	}
	return symbol_table_find(&state->fetched, address);
}

struct carried_code *carried_code(struct binary_state *state)
{
	if (likely(carried_names_are_empty(state->set->carried)))
		return NULL;
	if (!state->carried)
		state->carried = carried_code_of(state->set->carried, &state->binary.identity);
	return carried_code_is_empty(state->carried) ? NULL : state->carried;
}

static const struct symbol *listed_symbol(struct binary_state *state, uint64_t address,
					  uint64_t time)
{
	load_once(state);
	if (state->jit)
		return jit_symbol(state->jit, address, time);
	if (state->stream)
		return kallsyms_stream_find(state->stream, address);
	return symbol_table_find(&state->table, address);
}

const struct symbol *binary_symbol(struct binary *binary, uint64_t address, uint64_t time)
{
	struct binary_state *state = state_of(binary);
	struct carried_code *code = carried_code(state);
	const struct symbol *carried = code ? carried_symbol(code, address, time) : NULL;

	note_question(state);
	if (carried && binary->identity.kind != BINARY_FILE)
		return carried;

	const struct symbol *symbol = listed_symbol(state, address, time);

	if (symbol && !symbol->is_label)
		return symbol;
	if (carried && (!symbol || carried->start > symbol->start || !carried->is_label))
		return carried;
	return (state->may_fetch_names ? fetched_symbol(state, address) : NULL) ?: symbol;
}

uint64_t binary_link_address(struct binary *binary, uint64_t address)
{
	struct binary_state *state = ask(binary);

	if (binary->identity.kind == BINARY_MODULE)
		return address - binary->identity.start;
	if (binary->identity.kind == BINARY_KERNEL) {
		pthread_mutex_lock(&state->lock);
		find_kernel_image(state);
		pthread_mutex_unlock(&state->lock);
		return address - state->image_bias;
	}
	segments_address(&state->segments, address, &address);
	return address;
}

struct binary_status binary_status(struct binary *binary)
{
	struct binary_state *state = state_of(binary);
	struct binary_status status = { BINARY_NOT_NEEDED };

	if (!state->was_asked)
		return status;
	if (carried_code(state) && !state->is_loaded)
		return (struct binary_status){ BINARY_VERIFIED };
	load_once(state);
	pthread_mutex_lock(&state->lock);
	status = state->status;
	pthread_mutex_unlock(&state->lock);
	if (carried_code(state) &&
	    (status.state == BINARY_MISSING || status.state == BINARY_REFUSED))
		status.state = BINARY_STRIPPED;
	return status;
}

const struct file_search *search_further(struct binary *binary,
					 void (*step)(struct file_search *search))
{
	struct binary_state *state = ask(binary);
	enum binary_kind kind = binary->identity.kind;

	pthread_mutex_lock(&state->lock);
	if (kind == BINARY_KERNEL)
		find_kernel_image(state);
	if (kind != BINARY_JIT && kind != BINARY_KERNEL_CODE && kind != BINARY_OTHER)
		step(&state->search);
	pthread_mutex_unlock(&state->lock);
	return &state->search;
}

bool binary_open_elf(struct binary *binary, enum elf_role role, struct elf_handle *handle)
{
	if (role == ELF_CODE)
		return found_file_open(search_further(binary, search_for_code)->code, handle);
	return found_file_open(search_further(binary, search_for_dwarf)->dwarf, handle);
}

bool binary_open_dwz(struct binary *binary, struct elf_handle *handle)
{
	return found_file_open(search_further(binary, search_for_dwz)->dwz, handle);
}
