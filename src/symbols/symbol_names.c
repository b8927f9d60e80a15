#include "symbols/symbol_names.h"

#include "symbols/binary_state.h"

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
