#include "symbols/go_symbols.h"

#include "symbols/binary_state.h"

enum {
	MOST_SITES = 256 /* at one address */
};

void go_add_symbols(struct elf_rows *target, Elf *elf)
{
	scoped(go_table_close) struct go_table table;
	struct go_function function;

	if (!go_table_open(&table, elf))
		return;
	for (size_t i = 0; i < table.function_count; i++)
		if (go_function_at(&table, i, &function))
			elf_add_row(target, (struct symbol_row){ .start = function.start,
								 .end = function.end,
								 .name = function.name,
								 .binding = STB_GLOBAL,
								 .has_size = true });
}

bool binary_is_go(struct binary *binary)
{
	struct binary_state *state = state_of(binary);
	struct elf_section section;
	bool is_go;

	if (binary->identity.kind != BINARY_FILE)
		return false;
	load_once(state);
	pthread_mutex_lock(&state->lock);
	is_go = state->search.code && go_table_section(state->search.code->elf, &section);
	pthread_mutex_unlock(&state->lock);
	return is_go;
}

/* -1 where there is none. */
static int32_t value_at(const struct go_table *table, const struct go_function *function,
			uint32_t runs, uint64_t address)
{
	struct go_run run;

	return go_run_find(table, function, runs, address, &run) ? run.value : -1;
}

static struct source_site site_at(const struct go_table *table, const struct go_function *function,
				  uint64_t address, const char *name)
{
	int32_t line = value_at(table, function, function->lines, address);
	const char *file =
		go_file_path(table, function, value_at(table, function, function->files, address));

	return (struct source_site){ name, file, file && line > 0 ? (uint32_t)line : 0 };
}

struct source_sites go_source_sites(const struct go_table *table, uint64_t address,
				    struct arena *arena)
{
	struct source_site sites[MOST_SITES];
	struct go_function function;
	struct go_inlined_call call;
	size_t count = 0;

	if (!go_function_find(table, address, &function))
		return (struct source_sites){ 0 };
	for (int32_t number, inner = INT32_MAX;
	     (number = value_at(table, &function, function.inlined_calls, address)) >= 0;
	     inner = number, address = call.site) {
		/* A call comes later in the tree than the one that it lies in. */
		if (number >= inner || count == MOST_SITES - 1 ||
		    !go_inlined_call_at(table, &function, number, &call))
			return (struct source_sites){ 0 };
		sites[count++] = site_at(table, &function, address, call.callee);
	}
	sites[count++] = site_at(table, &function, address, function.name);
	return (struct source_sites){ arena_copy(arena, sites, count * sizeof(*sites)), count };
}
