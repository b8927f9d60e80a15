/* The part of the grammar that names types: casts, and the variables of statement expressions. */
#include "tracepoint/parser.h"

/* A typedef that is not known may still be the type of one of the event's fields. */
static struct tp_type type_named(const struct tp_builder *builder, const char *text, size_t length)
{
	struct tp_type type = tp_type_named(text, length, builder->unsigned_long.size);

	for (uint32_t i = 0; !type.size && i < builder->format->field_count; i++) {
		const struct tp_field *field = &builder->format->fields[i];

		if (field->kind == TP_INTEGER && strncmp(field->type, text, length) == 0 &&
		    !field->type[length])
			type = (struct tp_type){ (uint8_t)field->size, field->is_signed };
	}
	return type;
}

static struct tp_type_name spelled_type(const struct tp_parser *parser, const char *text,
					size_t length)
{
	while (length && text[length - 1] == ' ')
		length--;
	const char *star = memrchr(text, '*', length);
	struct tp_type_name name = { .type = type_named(&parser->builder, text, length) };

	name.is_pointer = star != NULL;
	if (star)
		name.pointee = type_named(&parser->builder, text, (size_t)(star - text));
	else
		name.is_bool = tp_type_has_word(text, length, "bool") ||
			       tp_type_has_word(text, length, "_Bool");
	return name;
}

const struct tp_node *tp_parser_cast(struct tp_parser *parser, struct tp_type_name name,
				     const struct tp_node *node)
{
	struct tp_builder *builder = &parser->builder;

	if (name.is_pointer && node->class == TP_IS_MEMORY)
		return tp_build_view(
			builder, name.pointee.size ? name.pointee : (struct tp_type){ 1, false },
			node);
	if (!name.type.size || (name.is_pointer && node->class == TP_IS_TEXT))
		return node;
	if (name.is_bool)
		return tp_build_binary(builder, TP_BOTH, node,
				       tp_build_constant(builder, TP_INT, 1));
	return tp_build_convert(builder, name.type, node);
}

/* Moves past a bracket and all up to its partner. */
static void skip_brackets(struct tp_lexer *lexer)
{
	size_t open = 0;

	do {
		open += tp_lexer_is(lexer, "(") || tp_lexer_is(lexer, "{");
		open -= open && (tp_lexer_is(lexer, ")") || tp_lexer_is(lexer, "}"));
		tp_lexer_next(lexer);
	} while (open && lexer->token != TP_TOKEN_END);
}

/* A value keeps its own type under these, which is what macros use them for. */
static bool accept_typeof(struct tp_lexer *lexer)
{
	if (!tp_lexer_accept(lexer, "typeof") && !tp_lexer_accept(lexer, "__typeof__"))
		return false;
	skip_brackets(lexer);
	return true;
}

/* Whether "(NAME)" is a cast, which C decides by typedefs that a format does not list. */
static bool names_type(const struct tp_parser *parser, const struct tp_lexer *name,
		       const struct tp_lexer *following)
{
	if (tp_parser_variable(parser, name) || tp_lexer_is(name, "REC"))
		return false;
	if (following->token == TP_TOKEN_MARK
		    ? strchr("(~!", following->text[0]) && following->length == 1
		    : following->token != TP_TOKEN_END)
		return true;
	return type_named(&parser->builder, name->text, name->length).size ||
	       (name->length > 2 && memcmp(name->text + name->length - 2, "_t", 2) == 0);
}

bool tp_parse_cast(struct tp_parser *parser, struct tp_type_name *name)
{
	struct tp_lexer ahead = parser->lexer;

	if (!tp_lexer_accept(&ahead, "(") || ahead.token != TP_TOKEN_NAME ||
	    tp_lexer_is(&ahead, "sizeof"))
		return false;
	struct tp_lexer first = ahead;
	bool is_typeof = accept_typeof(&ahead);
	size_t tokens = 0;

	for (; ahead.token == TP_TOKEN_NAME; tp_lexer_next(&ahead))
		tokens++;
	while (tp_lexer_accept(&ahead, "*") || tp_lexer_accept(&ahead, "const"))
		tokens++;
	size_t length = (size_t)(ahead.text - first.text);

	if (!tp_lexer_accept(&ahead, ")") ||
	    (!is_typeof && tokens == 1 && !names_type(parser, &first, &ahead)))
		return false;
	*name = is_typeof ? (struct tp_type_name){ 0 } : spelled_type(parser, first.text, length);
	parser->lexer = ahead;
	return true;
}

const struct tp_node *tp_parser_variable(const struct tp_parser *parser,
					 const struct tp_lexer *name)
{
	for (size_t i = parser->variable_count; i-- > 0;) {
		const struct tp_variable *variable = &parser->variables[i];

		if (variable->name.length == name->length &&
		    memcmp(variable->name.text, name->text, name->length) == 0)
			return variable->value;
	}
	return NULL;
}

/* Takes "TYPE NAME = VALUE" if that is next. Nothing is assigned later, so a use is the value. */
static bool parse_declaration(struct tp_parser *parser)
{
	struct tp_lexer ahead = parser->lexer;
	struct tp_lexer name = ahead;
	const char *start = ahead.text;
	bool is_typeof = false;

	while (ahead.token == TP_TOKEN_NAME || tp_lexer_is(&ahead, "*")) {
		name = ahead;
		if (accept_typeof(&ahead))
			is_typeof = true;
		else
			tp_lexer_next(&ahead);
	}
	if (name.text == start || !tp_lexer_accept(&ahead, "="))
		return false;
	parser->lexer = ahead;
	const struct tp_node *value = tp_parse_expression(parser);

	if (!is_typeof)
		value = tp_parser_cast(
			parser, spelled_type(parser, start, (size_t)(name.text - start)), value);
	if (parser->variable_count == TP_MOST_VARIABLES)
		tp_build_failure(&parser->builder);
	else
		parser->variables[parser->variable_count++] = (struct tp_variable){ name, value };
	return true;
}

/* Takes a check that the kernel's compiler made, such as BUILD_BUG_ON(), if one is next. */
static bool skip_assertion(struct tp_parser *parser)
{
	struct tp_lexer *lexer = &parser->lexer;

	if (tp_lexer_accept(lexer, "do")) {
		struct tp_lexer body = *lexer;

		skip_brackets(lexer);
		for (; body.text < lexer->text; tp_lexer_next(&body))
			if (tp_lexer_is(&body, "="))
				tp_build_failure(&parser->builder);
		tp_parse_expect(parser, "while");
	} else if (!tp_lexer_accept(lexer, "_Static_assert")) {
		return false;
	}
	skip_brackets(lexer);
	return true;
}

const struct tp_node *tp_parse_block(struct tp_parser *parser)
{
	size_t outer_variables = parser->variable_count;
	const struct tp_node *value = NULL;

	while (!parser->builder.failed && !tp_lexer_accept(&parser->lexer, "}")) {
		if (!tp_lexer_is(&parser->lexer, ";") && !skip_assertion(parser) &&
		    !parse_declaration(parser))
			value = tp_parse_expression(parser);
		tp_parse_expect(parser, ";");
	}
	tp_parse_expect(parser, ")");
	parser->variable_count = outer_variables;
	return value ?: tp_build_failure(&parser->builder);
}
