#include <assert.h>

#include "symbols/jit_formats.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	scoped(jit_table_free) struct jit_table table = { 0 };
	struct jitdump_clock clock = { 0 };

	error_free(
		jitdump_parse((struct bytes){ data, size }, &(size_t){ 0 }, false, &table, &clock));
	jit_table_finish(&table);
	vec_each(load, &table.loads) {
		const struct symbol *sole = jit_table_sole_symbol(&table, load->symbol.start);

		assert(jit_table_at_time(&table, load->symbol.start, load->time)->time ==
		       load->time);
		assert(!sole || !load->symbol.name || !strcmp(sole->name, load->symbol.name));
	}
	return 0;
}
