#include "symbols/symbol_names.h"

#include "base/spelling.h"
#include "symbols/binary_state.h"
#include "symbols/elf_symbols.h"

bool binary_find_named(struct binary *binary, const char *name, uint64_t *start)
{
	load_once(state_of(binary));

	const symbol_rows *rows = all_symbol_rows(state_of(binary));

	vec_each(row, rows) {
		if (!row->is_plt_entry && !strcmp(row->name, name)) {
			*start = row->start + state_of(binary)->table.bias;
			return true;
		}
	}
	return false;
}

const char *binary_file_of_static(struct binary *binary, uint64_t start)
{
	struct binary_state *state = state_of(binary);

	if (binary->identity.kind != BINARY_FILE)
		return NULL;
	load_once(state);
	pthread_mutex_lock(&state->lock);
	if (!state->has_files_of_statics && state->search.symbols)
		elf_read_files_of_statics(state->search.symbols->elf, &state->segments,
					  &state->files_of_statics);
	state->has_files_of_statics = true;
	pthread_mutex_unlock(&state->lock);
	return intmap_get(&state->files_of_statics, start);
}

bool name_is_short_for(const char *name, const char *whole)
{
	for (const char *at = whole; at; at = strstr(at, "::"), at += at ? 2 : 0) {
		const char *rest = after_prefix(at, name);

		if (rest && strchr(".(<", *rest))
			return true;
	}
	return false;
}

bool name_is_near(const char *name, const char *known)
{
	size_t length = strlen(name);

	return strcasestr(known, name) ||
	       (length <= LONGEST_MISTYPED && edit_distance(name, known) <= MAX(length / 4, 1));
}
