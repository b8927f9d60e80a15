#include "query/tables/tracepoints.h"

#include <ctype.h>
#include <strings.h>

#include "query/tables/schema.h"

enum {
	MOST_ELEMENT_COLUMNS = 16,
	MOST_COLUMNS = 1000, /* SQLite takes 2000 */
	LONGEST_NAME = 100,  /* of a system or an event, so that both fit a file's name */
};

#define SYSTEM_SEPARATOR "__"

/* Names come from the recording, and end up in statements and paths. */
static void out_identifier(struct outbuf *out, const char *name)
{
	for (size_t i = 0; name[i] && i < LONGEST_NAME; i++)
		out_char(out, isalnum((unsigned char)name[i]) ? (char)tolower(name[i]) : '_');
}

/* SQLite keeps "sqlite_" for itself, and Spark passes over folders that start with '_'. */
static bool may_start_table(const char *name)
{
	return isalnum((unsigned char)*name) && strncasecmp(name, "sqlite", strlen("sqlite")) != 0;
}

static const char *table_name(const struct tp_format *format, struct outbuf *out)
{
	out_text(out, may_start_table(format->system) ? "" : "t");
	out_identifier(out, format->system);
	out_text(out, SYSTEM_SEPARATOR);
	out_identifier(out, format->name);
	return outbuf_string(out);
}

static bool has_table(const struct event *event)
{
	return event->format && event_has(event, PERF_SAMPLE_RAW);
}

static bool is_integer_size(uint32_t size)
{
	return size == 1 || size == 2 || size == 4 || size == 8;
}

static enum field_form form_of(const struct tp_field *field)
{
	if (field->kind == TP_STRING)
		return FORM_STRING;
	if (field->kind == TP_INTEGER)
		return is_integer_size(field->size) ? FORM_NUMBER : FORM_BYTES;
	if (field->element_size == 1 || !is_integer_size(field->element_size))
		return FORM_BYTES;

	uint32_t elements = field->storage == TP_IN_PLACE ? field->size / field->element_size : 0;

	return elements && elements <= MOST_ELEMENT_COLUMNS ? FORM_NUMBER : FORM_LIST;
}

/* The kernel declares these as `unsigned long`. */
static bool is_named_as_address(const char *name)
{
	static const char *const names[] = { "call_site", "ip", "addr", "address", "caller" };

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		if (!strcmp(name, names[i]))
			return true;
	return false;
}

static enum column_type type_of(const struct field_source *source)
{
	const struct tp_field *field = source->field;

	if (source->form != FORM_NUMBER)
		return TYPE_TEXT;
	if (field->is_pointer)
		return TYPE_ADDRESS;
	if (field->is_signed || source->size < sizeof(uint64_t))
		return TYPE_INTEGER;
	return is_named_as_address(field->name) ? TYPE_ADDRESS : TYPE_UNSIGNED;
}

/* One column can hold both unless that would take text and numbers, or 65 bits. */
static bool can_share(const struct sql_column *a, const struct sql_column *b)
{
	return !strcmp(a->field, b->field) && (a->type == TYPE_TEXT) == (b->type == TYPE_TEXT) &&
	       !(a->is_signed && type_is_unsigned(b->type)) &&
	       !(b->is_signed && type_is_unsigned(a->type));
}

static struct sql_column *sharing_column(const struct sql_table *table,
					 const struct sql_column *wanted)
{
	vec_each(column, &table->columns)
		if (column->field && can_share(column, wanted))
			return column;
	return NULL;
}

static struct sql_column *column_named(const struct sql_table *table, const char *name)
{
	vec_each(column, &table->columns)
		if (!strcmp(column->name, name))
			return column;
	return NULL;
}

static const char *keep(struct sql_table *table, const char *text)
{
	return arena_string(&table->owner->arena, text, strlen(text));
}

static const char *free_name(struct sql_table *table, const char *prefix, const char *name)
{
	scoped(outbuf_free) struct outbuf out = { 0 };

	out_text(&out, prefix);
	out_identifier(&out, name);
	while (!out.size || column_named(table, outbuf_string(&out)))
		out_char(&out, '_');
	return keep(table, outbuf_string(&out));
}

/* A field keeps its name, as in the kernel's own filters, unless an id has that name. */
static void add_column(struct sql_table *table, struct sql_column column)
{
	struct sql_column *rival = column_named(table, column.field);

	if (rival && !rival->field && rival - table->columns.items >= MOMENT_TIME)
		rival->name = free_name(table, "common_", rival->name);
	column.name = free_name(table, "", column.field);
	column.field = keep(table, column.field);
	column.meaning = keep(table, column.meaning);
	vec_push(&table->columns, column);
}

typedef void column_visitor(void *self, struct field_source source,
			    const struct sql_column *column);

/* Calls `visit` with each column that the format makes, until there are too many. */
static void visit_columns(const struct tp_format *format, column_visitor *visit, void *self)
{
	for (uint32_t i = format->common_count; i < MIN(format->field_count, MOST_COLUMNS); i++) {
		const struct tp_field *field = &format->fields[i];
		struct field_source source = { field, form_of(field), field->offset, field->size };
		bool is_spread = source.form == FORM_NUMBER && field->kind == TP_ARRAY;

		source.size = is_spread ? field->element_size : field->size;
		for (uint32_t at = 0; at < (is_spread ? field->size / source.size : 1); at++) {
			autofree char *name = is_spread ? xasprintf("%s%" PRIu32, field->name, at)
							: xstrdup(field->name);

			visit(self, source,
			      &(struct sql_column){ .type = type_of(&source),
						    .meaning = field->type,
						    .field = name,
						    .is_signed = field->is_signed &&
								 !field->is_pointer });
			source.offset += source.size;
		}
	}
}

static void declare_column(void *self, struct field_source source, const struct sql_column *wanted)
{
	struct sql_table *table = self;
	struct sql_column *column = sharing_column(table, wanted);

	if (column) {
		column->type = MAX(column->type, wanted->type);
		column->is_signed |= wanted->is_signed;
	} else if (table->columns.count < MOST_COLUMNS) {
		add_column(table, *wanted);
	}
}

struct error *tracepoints_declare(struct sql_tables *tables, const struct header *header)
{
	vec_each(event, &header->events) {
		if (!has_table(*event))
			continue;

		const struct tp_format *format = (*event)->format;
		scoped(outbuf_free) struct outbuf out = { 0 };
		const char *name = table_name(format, &out);
		autofree char *meaning = xasprintf("each %s:%s", format->system, format->name);
		struct sql_table *table =
			tables_find(tables, name) ?: schema_add_moments(tables, name, meaning);

		visit_columns(format, declare_column, table);
		if (table->columns.count == MOST_COLUMNS || format->field_count > MOST_COLUMNS)
			return error_new("%s: the table %s would have %d columns or more",
					 header->name, name, MOST_COLUMNS);
	}
	return NULL;
}

static const char *without_system(const struct sql_table *table)
{
	return strstr(table->name, SYSTEM_SEPARATOR) + strlen(SYSTEM_SEPARATOR);
}

void tracepoints_give_short_names(struct sql_tables *tables)
{
	scoped(intmap_free) struct intmap claims = { 0 };

	for (size_t i = FIXED_TABLE_COUNT; i < tables->list.count; i++) {
		struct sql_table *table = tables->list.items[i];

		if (table->weight)
			continue;

		const char *name = without_system(table);
		struct sql_table *rival =
			intmap_put(&claims, hash_bytes(name, strlen(name)), table);

		if (rival)
			rival->short_name = NULL;
		else if (may_start_table(name) && !tables_find(tables, name))
			table->short_name = name;
	}
}

static void plan_column(void *self, struct field_source source, const struct sql_column *wanted)
{
	struct tracepoint_plan *plan = self;
	const struct sql_column *column = sharing_column(plan->table, wanted);

	source.column = column ? (size_t)(column - plan->table->columns.items) : 0;
	vec_each(planned, &plan->sources)
		if (planned->column == source.column)
			*planned = source;
}

struct tracepoint_plan tracepoint_plan_of(struct sql_tables *tables, const struct event *event)
{
	scoped(outbuf_free) struct outbuf name = { 0 };
	struct sql_table *table =
		has_table(event) ? tables_find(tables, table_name(event->format, &name)) : NULL;

	if (!table || !table->is_wanted)
		return (struct tracepoint_plan){ 0 };

	struct tracepoint_plan plan = { table };

	for (size_t i = MOMENT_COLUMNS; i < table->columns.count; i++)
		if (row_wants(table, i))
			vec_push(&plan.sources, (struct field_source){ .column = i });
	visit_columns(event->format, plan_column, &plan);
	return plan;
}

static void out_list(struct outbuf *out, const struct tp_field *field, struct bytes bytes)
{
	uint32_t size = field->element_size;

	out_char(out, '[');
	for (size_t at = 0; at + size <= bytes.size; at += size) {
		uint64_t element = tp_load(bytes.data + at, size, field->is_signed, field->swap);

		out_text(out, at ? "," : "");
		if (field->is_signed)
			out_signed(out, (int64_t)element);
		else if (element & TOP_BIT) /* SQLite would round the number to a real. */
			out_printf(out, "\"0x%" PRIx64 "\"", element);
		else
			out_unsigned(out, element);
	}
	out_char(out, ']');
}

static const struct text *text_of(struct tracepoint_plan *plan, const struct field_source *source,
				  struct bytes payload)
{
	struct texts *texts = &plan->table->owner->texts;
	struct outbuf *out = &plan->text;

	if (source->form == FORM_STRING) {
		struct bytes string = tp_field_string(source->field, payload);

		return texts_add(texts, (const char *)string.data, string.size);
	}

	struct bytes bytes = tp_field_bytes(source->field, payload);

	out->size = 0;
	if (source->form == FORM_LIST)
		out_list(out, source->field, bytes);
	else
		out_hex_bytes(out, bytes);
	return texts_add(texts, outbuf_string(out), out->size);
}

void tracepoint_set_fields(struct tracepoint_plan *plan, struct bytes payload)
{
	struct sql_table *table = plan->table;

	vec_each(source, &plan->sources) {
		const struct tp_field *field = source->field;

		if (unlikely(!field || (uint64_t)source->offset + source->size > payload.size))
			row_set_null(table, source->column);
		else if (source->form == FORM_NUMBER)
			row_set(table, source->column,
				tp_load(payload.data + source->offset, source->size,
					field->is_signed && !field->is_pointer, field->swap));
		else
			row_set_text(table, source->column, text_of(plan, source, payload));
	}
}

void tracepoint_plan_free(struct tracepoint_plan *plan)
{
	vec_free(&plan->sources);
	outbuf_free(&plan->text);
}
