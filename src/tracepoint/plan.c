#include "tracepoint/plan.h"

#include <ctype.h>

#include "base/vec.h"
#include "tracepoint/conversion.h"

enum {
	LONGEST_PRINT_FORMAT = 256 * 1024,
	MOST_STEPS = 1024,
};

struct print_planner {
	struct tp_parser parser;
	VEC(struct tp_step) steps;
	struct outbuf pending; /* fixed text that has no step yet */
	bool partial;
};

typedef VEC(const struct tp_field *) field_list;

static void add_step(struct print_planner *planner, struct tp_step step)
{
	step.before = tp_build_text(&planner->parser.builder, planner->pending.data,
				    planner->pending.size);
	planner->pending.size = 0;
	vec_push(&planner->steps, step);
}

static void add_named_field(struct print_planner *planner, const struct tp_field *field,
			    bool is_first)
{
	out_printf(&planner->pending, "%s%s=", is_first ? "" : " ", field->name);
	add_step(planner, tp_field_step(&planner->parser.builder, field));
}

static void gather_fields(const struct tp_node *node, field_list *fields)
{
	if (!node || !node->field)
		return;
	if (node->reads_more_fields) {
		for (size_t i = 0; i < ARRAY_SIZE(node->operands); i++)
			gather_fields(node->operands[i], fields);
		return;
	}
	vec_each(field, fields)
		if (*field == node->field)
			return;
	vec_push(fields, node->field);
}

/* In place of a value that cannot be known: "?(FIELD=VALUE ...)", with what it is made from. */
static void add_unknown(struct print_planner *planner, const struct tp_node *value)
{
	field_list fields = { 0 };

	gather_fields(value, &fields);
	out_text(&planner->pending, fields.count ? "?(" : "?");
	vec_each(field, &fields)
		add_named_field(planner, *field, field == fields.items);
	out_text(&planner->pending, fields.count ? ")" : "");
	planner->partial = true;
	vec_free(&fields);
}

static bool is_knowable(const struct tp_step *step)
{
	if ((step->width && step->width->doubt) || (step->precision && step->precision->doubt))
		return false;
	/* "vmemmap + pfn" shows as the pfn, which tells pages apart and is what perf shows. */
	if (step->action == TP_PUT_POINTER && step->value->field)
		return step->value->doubt <= TP_LACKS_CONSTANT;
	return !step->value->doubt;
}

static void add_conversions(struct print_planner *planner, const char *at)
{
	struct tp_builder *builder = &planner->parser.builder;

	while (*at && !builder->failed) {
		if (at[0] != '%' || at[1] == '%' || !at[1]) {
			out_char(&planner->pending, *at);
			at += at[0] == '%' && at[1] ? 2 : 1;
			continue;
		}
		at++;
		struct tp_step step = tp_conversion_step(&planner->parser, &at);

		if (is_knowable(&step))
			add_step(planner, step);
		else
			add_unknown(planner, step.value);
		if (planner->steps.count > MOST_STEPS)
			tp_build_failure(builder);
	}
}

static bool add_print_format(struct print_planner *planner, const char *text)
{
	struct tp_parser *parser = &planner->parser;
	struct outbuf *pending = &planner->pending;

	if (strlen(text) > LONGEST_PRINT_FORMAT)
		return false;
	parser->lexer = tp_lexer_start(text);
	const struct tp_node *string = tp_parse_expression(parser);

	if (string->op != TP_LITERAL)
		return false;
	add_conversions(planner, (const char *)string->text.data);
	while (pending->size && pending->data[pending->size - 1] == '\n')
		pending->size--;
	/* Arguments may be left over, as for printf. */
	return !parser->builder.failed &&
	       (!parser->lexer.text[0] || tp_lexer_is(&parser->lexer, ","));
}

static void add_fields_by_name(struct print_planner *planner, const struct tp_format *format)
{
	planner->parser.builder.failed = false;
	planner->steps.count = 0;
	planner->pending.size = 0;
	for (uint32_t i = format->common_count; i < format->field_count; i++)
		add_named_field(planner, &format->fields[i], i == format->common_count);
}

/* For a step that shows just an integer of the payload, at the size that it has there. */
static struct tp_shortcut shortcut_for(const struct tp_step *step)
{
	const struct tp_node *load = step->value;
	uint64_t end = load && load->op == TP_LOAD ? load->value + load->type.size : 0;

	if (end < sizeof(uint64_t) || end > UINT16_MAX || load->type.size != step->type.size)
		return (struct tp_shortcut){ .end = UINT32_MAX };
	bool is_big_endian = load->swap != (BYTE_ORDER == BIG_ENDIAN);
	uint8_t spare = 64 - 8 * load->type.size;

	return (struct tp_shortcut){ (uint32_t)end, is_big_endian ? spare : 0, spare, load->swap,
				     tp_type_wrap(step->type, UINT64_MAX) };
}

/* `start`, unless NULL, replaces the text before the first step. */
static struct tp_plan make_plan(struct tp_builder *builder, const struct tp_step *steps,
				size_t count, const char *start)
{
	struct tp_step *kept = arena_alloc(builder->arena, (count + 1) * sizeof(*kept));
	size_t room = TP_TEXT_SLACK;

	for (size_t i = 0; i < count; i++) {
		kept[i] = steps[i];
		kept[i].shortcut = shortcut_for(&steps[i]);
		if (i == 0 && start)
			kept[i].before = tp_build_text(builder, start, strlen(start));
		room += kept[i].before.length + strlen("0x") + NUMBER_ROOM;
	}
	return (struct tp_plan){ kept, count, room };
}

static bool shows_only(const struct tp_step *step, const struct tp_field *field)
{
	return step->value && step->value->field == field && !step->value->reads_more_fields;
}

/* If the text's last word starts with "NAME=", what follows that; else NULL. */
static const char *after_label(struct tp_text text, const char *name)
{
	const char *equals = memrchr(text.data, '=', text.length);
	size_t length = strlen(name);

	if (!equals || strchr(equals, ' ') || (size_t)(equals - text.data) < length)
		return NULL;
	const char *word = equals - length;
	bool is_whole = word == text.data || !(isalnum((unsigned char)word[-1]) || word[-1] == '_');

	return is_whole && memcmp(word, name, length) == 0 ? equals + 1 : NULL;
}

/* The steps from `first` on that make one word of the field, such as "R" and "+". */
static struct tp_plan word_plan(struct tp_builder *builder, struct tp_plan line, size_t first,
				const char *prefix)
{
	const struct tp_field *field = line.steps[first].value->field;
	size_t end = first + 1;

	while (end < line.count && shows_only(&line.steps[end], field) &&
	       !strchr(line.steps[end].before.data, ' '))
		end++;
	return make_plan(builder, line.steps + first, end - first, prefix);
}

/* What follows the field's own label; else its only use; else the field by its type. */
static struct tp_plan field_plan(struct tp_builder *builder, struct tp_plan line,
				 const struct tp_field *field)
{
	size_t uses = 0;
	size_t first = 0;

	for (size_t i = 0; i < line.count; i++) {
		if (!shows_only(&line.steps[i], field))
			continue;
		const char *prefix = after_label(line.steps[i].before, field->name);

		if (prefix)
			return word_plan(builder, line, i, prefix);
		if (!uses++)
			first = i;
	}
	if (uses) {
		struct tp_text before = line.steps[first].before;
		bool is_hex =
			before.length >= 2 && strcmp(before.data + before.length - 2, "0x") == 0;
		struct tp_plan word = word_plan(builder, line, first, is_hex ? "0x" : "");

		if (word.count == uses)
			return word;
	}
	struct tp_step step = tp_field_step(builder, field);

	return make_plan(builder, &step, 1, "");
}

static bool asks_for_symbols(struct tp_plan plan)
{
	for (size_t i = 0; i < plan.count; i++)
		if (plan.steps[i].action >= TP_PUT_FUNCTION)
			return true;
	return false;
}

struct tp_printer *tp_printer_compile(const struct tp_format *format)
{
	struct tp_printer *printer = xcalloc(1, sizeof(*printer));
	struct arena *arena = &printer->arena;
	struct print_planner planner = { .parser.builder = tp_builder_for(format, arena) };

	if (add_print_format(&planner, format->print_text)) {
		printer->rendering = planner.partial ? TP_RENDERS_PART : TP_RENDERS_ALL;
	} else {
		printer->rendering = TP_RENDERS_FIELDS;
		add_fields_by_name(&planner, format);
	}
	if (planner.pending.size)
		add_step(&planner, (struct tp_step){ .action = TP_PUT_NOTHING });
	printer->format = format;
	printer->tables = planner.parser.builder.tables;
	printer->line =
		make_plan(&planner.parser.builder, planner.steps.items, planner.steps.count, NULL);
	printer->needs_symbols = asks_for_symbols(printer->line);
	printer->field_plans = xcalloc(format->field_count + 1, sizeof(struct tp_plan));
	for (uint32_t i = 0; i < format->field_count; i++) {
		printer->field_plans[i] =
			field_plan(&planner.parser.builder, printer->line, &format->fields[i]);
		printer->needs_symbols |= asks_for_symbols(printer->field_plans[i]);
	}
	vec_free(&planner.steps);
	outbuf_free(&planner.pending);
	return printer;
}

void tp_printer_free(struct tp_printer *printer)
{
	if (!printer)
		return;
	free(printer->field_plans);
	arena_free(&printer->arena);
	free(printer);
}

enum tp_rendering tp_printer_rendering(const struct tp_printer *printer)
{
	return printer->rendering;
}

bool tp_printer_needs_symbols(const struct tp_printer *printer)
{
	return printer->needs_symbols;
}

static const struct tp_names *first_table(const struct tp_printer *printer,
					  const struct tp_field *field, bool of_flags)
{
	const struct tp_names *first = NULL;

	for (const struct tp_table *table = printer->tables; table && field; table = table->next)
		if (table->field == field && (table->names.delimiter != NULL) == of_flags)
			first = &table->names;
	return first;
}

const struct tp_names *tp_printer_flags(const struct tp_printer *printer,
					const struct tp_field *field)
{
	return first_table(printer, field, true);
}

const struct tp_names *tp_printer_symbolic(const struct tp_printer *printer,
					   const struct tp_field *field)
{
	return first_table(printer, field, false);
}
