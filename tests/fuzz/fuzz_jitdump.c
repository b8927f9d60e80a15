#include <assert.h>

#include "symbols/jit_formats.h"
#include "symbols/jit_image.h"

/* As inject --jit does. This reads the function's lines and unwind tables too. */
static void make_image(const struct jit_table *table, const struct jit_load *load)
{
	struct jit_image image;

	if (jit_image_make(&(struct jit_function){ &load->symbol, load->body, table }, &image))
		outbuf_free(&image.bytes);
}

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
		if (load->body && load->symbol.name)
			make_image(&table, load);
	}
	return 0;
}
