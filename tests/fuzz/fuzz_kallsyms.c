#include <assert.h>

#include "symbols/kallsyms.h"

static void look_up_each_row(struct symbol_table *table)
{
	symbol_table_finish(table);
	vec_each(row, &table->rows) {
		const struct symbol *symbol = symbol_table_find(table, row->start);

		assert(!symbol || (symbol->start <= row->start && row->start < symbol->end));
	}
	symbol_table_free(table);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct symbol_table kernel = { 0 }, module = { 0 };
	struct kallsyms kallsyms = { 0 };

	out_bytes(&kallsyms.text, data, size);
	kallsyms_parse(&kallsyms);
	if (kallsyms.modules.count)
		kallsyms_module_rows(&kallsyms, kallsyms.modules.items[0].name, &module.rows);
	look_up_each_row(&module);
	kernel.rows = kallsyms.kernel;
	kallsyms.kernel = (symbol_rows){ 0 };
	look_up_each_row(&kernel);
	kallsyms_free(&kallsyms);
	return 0;
}
