#include <assert.h>

#include "base/files.h"
#include "symbols/host.h"
#include "symbols/kallsyms.h"
#include "symbols/kallsyms_stream.h"

enum {
	FILLER_LINES = 1100, /* enough to end a piece of the stream */
	MOST_LOOKUPS = 64,
};

static void look_up_each_row(struct symbol_table *table)
{
	symbol_table_finish(table);
	vec_each(row, &table->rows) {
		const struct symbol *symbol = symbol_table_find(table, row->start);

		assert(!symbol || (symbol->start <= row->start && row->start < symbol->end));
	}
	symbol_table_free(table);
}

/* The input, with valid lines after it, again and again, so that pieces begin and end in it. */
static void out_long_list(struct outbuf *out, struct bytes input)
{
	for (unsigned line = 0; line < 2 * FILLER_LINES; line++) {
		if (line % (FILLER_LINES / 4) == 0)
			out_bytes(out, input.data, input.size);
		out_text(out, "ffffffff9");
		out_hex(out, 0x1000000 + line * 16);
		out_text(out, " t filler\n");
	}
	out_bytes(out, input.data, input.size);
}

static void stream_list(struct bytes list, const symbol_rows *rows)
{
	scoped(close_fd) int fd = nameless_file(list);
	autofree char *path = xasprintf("/proc/self/fd/%d", fd);
	scoped(outbuf_free) struct outbuf text = { 0 };
	struct kallsyms_stream *stream = NULL;
	uint64_t bias = 0;

	error_free(kallsyms_stream_open(path, false, &stream));
	assert(stream);
	if (rows->count)
		kallsyms_stream_place(stream, rows->items->name, rows->items->start, &bias);
	for (size_t i = 0; i < MIN(rows->count, MOST_LOOKUPS); i++) {
		uint64_t address = rows->items[i].start;
		const struct symbol *symbol = kallsyms_stream_find(stream, address);

		assert(!symbol || address - symbol->start < symbol->end - symbol->start);
	}
	error_free(kallsyms_stream_text(stream, &text));
	assert(text.size == list.size && (!list.size || !memcmp(text.data, list.data, list.size)));
	kallsyms_stream_free(stream);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct symbol_table kernel = { 0 }, module = { 0 };
	struct kallsyms kallsyms = { 0 };
	scoped(outbuf_free) struct outbuf longer = { 0 };

	out_bytes(&kallsyms.text, data, size);
	error_free(kallsyms_parse(&kallsyms));
	out_long_list(&longer, (struct bytes){ data, size });
	stream_list((struct bytes){ data, size }, &kallsyms.kernel);
	stream_list(outbuf_bytes(&longer), &kallsyms.kernel);
	if (kallsyms.modules.count)
		kallsyms_module_rows(&kallsyms, kallsyms.modules.items[0].name, &module.rows);
	look_up_each_row(&module);
	kernel.rows = kallsyms.kernel;
	kallsyms.kernel = (symbol_rows){ 0 };
	look_up_each_row(&kernel);
	kallsyms_free(&kallsyms);
	return 0;
}
