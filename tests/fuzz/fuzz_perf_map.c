#include <assert.h>

#include "symbols/jit_formats.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	scoped(jit_table_free) struct jit_table table = { 0 };
	scoped(outbuf_free) struct outbuf text = { 0 };

	out_bytes(&text, data, size);
	perf_map_parse(&text, &table);
	jit_table_finish(&table);
	/* A line is covered only by a later one. */
	vec_each(load, &table.loads)
		assert(jit_table_at_time(&table, load->symbol.start, 0) >= load);
	return 0;
}
