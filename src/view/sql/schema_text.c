#include "view/sql/schema_text.h"

#include "query/tables/schema.h"

static struct error *describe_tables(const struct sql_tables *tables, const struct sink *sink)
{
	scoped(outbuf_free) struct outbuf out = { 0 };

	vec_each(table, &tables->list) {
		out_printf(&out, "%s%s", (*table)->index ? "\n" : "", (*table)->name);
		if ((*table)->short_name)
			out_printf(&out, ", or %s", (*table)->short_name);
		out_text(&out, ": ");
		out_name(&out, (*table)->meaning);
		out_char(&out, '\n');
		vec_each(column, &(*table)->columns) {
			out_printf(&out, "  %-21s %-9s ", column->name, type_name(column->type));
			out_name(&out, column->meaning);
			out_char(&out, '\n');
		}
	}
	return sink_flush(sink, &out);
}

struct error *print_schema(const struct sql_tables *tables, enum result_form form,
			   const struct sink *sink)
{
	static const char *const names[] = { "table", "column", "type", "meaning" };

	if (form == RESULTS_TABLE)
		return describe_tables(tables, sink);

	scoped(results_close) struct result_sink *results = results_new(form, sink);

	results->begin(results, names, ARRAY_SIZE(names));
	vec_each(table, &tables->list) {
		vec_each(column, &(*table)->columns) {
			const struct result_cell cells[] = { text_cell((*table)->name),
							     text_cell(column->name),
							     text_cell(type_name(column->type)),
							     text_cell(column->meaning) };

			TRY(results->add_row(results, cells));
		}
	}
	return results->end(results);
}
