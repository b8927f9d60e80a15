#include "tracepoint/parser.h"

enum {
	DEEPEST_NESTING = 256
};

static const struct binary_operator {
	const char *text;
	enum tp_op op;
	int precedence;
} binary_operators[] = {
	{ "||", TP_EITHER, 1 },	     { "&&", TP_BOTH, 2 },     { "|", TP_OR, 3 },
	{ "^", TP_XOR, 4 },	     { "&", TP_AND, 5 },       { "==", TP_EQUAL, 6 },
	{ "!=", TP_UNEQUAL, 6 },     { "<", TP_LESS, 7 },      { ">", TP_GREATER, 7 },
	{ "<=", TP_AT_MOST, 7 },     { ">=", TP_AT_LEAST, 7 }, { "<<", TP_SHIFT_LEFT, 8 },
	{ ">>", TP_SHIFT_RIGHT, 8 }, { "+", TP_ADD, 9 },       { "-", TP_SUBTRACT, 9 },
	{ "*", TP_MULTIPLY, 10 },    { "/", TP_DIVIDE, 10 },   { "%", TP_REMAINDER, 10 },
};

/* Names that kernels leave in their formats, and whose values are the same in all of them. */
static const struct {
	const char *name;
	int value;
} known_constants[] = {
	{ "NULL", 0 },
	{ "false", 0 },
	{ "true", 1 },
	{ "HI_SOFTIRQ", 0 },
	{ "TIMER_SOFTIRQ", 1 },
	{ "NET_TX_SOFTIRQ", 2 },
	{ "NET_RX_SOFTIRQ", 3 },
	{ "BLOCK_SOFTIRQ", 4 },
	{ "BLOCK_IOPOLL_SOFTIRQ", 5 },
	{ "IRQ_POLL_SOFTIRQ", 5 },
	{ "TASKLET_SOFTIRQ", 6 },
	{ "SCHED_SOFTIRQ", 7 },
	{ "HRTIMER_SOFTIRQ", 8 },
	{ "RCU_SOFTIRQ", 9 },
	{ "HRTIMER_NORESTART", 0 },
	{ "HRTIMER_RESTART", 1 },
};

static const struct tp_node *parse_unary(struct tp_parser *parser);

void tp_parse_expect(struct tp_parser *parser, const char *text)
{
	if (!tp_lexer_accept(&parser->lexer, text))
		tp_build_failure(&parser->builder);
}

const struct tp_field *tp_parse_field(struct tp_parser *parser)
{
	struct tp_lexer *lexer = &parser->lexer;
	struct tp_lexer ahead = *lexer;
	/* The kernel's own name for the header that formats list as common_ fields. */
	bool is_common = tp_lexer_accept(&ahead, "ent") && tp_lexer_accept(&ahead, ".");

	if (is_common)
		*lexer = ahead;
	autofree char *name =
		xasprintf("%s%.*s", is_common ? "common_" : "", (int)lexer->length, lexer->text);
	const struct tp_field *field = tp_format_field(parser->builder.format, name);

	if (!field)
		tp_build_failure(&parser->builder);
	tp_lexer_next(lexer);
	return field;
}

/* It has the first type that its suffix allows and that holds it. */
static const struct tp_node *parse_number(struct tp_parser *parser)
{
	const char *text = parser->lexer.text;
	char *suffix = NULL;
	uint64_t value = strtoull(text, &suffix, 0);
	size_t longs = 0;
	bool is_unsigned = false;

	for (; *suffix && strchr("uUlL", *suffix); suffix++) {
		is_unsigned |= *suffix == 'u' || *suffix == 'U';
		longs += *suffix == 'l' || *suffix == 'L';
	}
	if (suffix != text + parser->lexer.length)
		return tp_build_failure(&parser->builder);
	tp_lexer_next(&parser->lexer);

	bool is_wide = longs > 1 || (longs && parser->builder.unsigned_long.size == 8) ||
		       value > (is_unsigned || text[0] == '0' ? UINT32_MAX : INT32_MAX);
	struct tp_type type = { is_wide ? 8 : 4,
				!is_unsigned && value <= (is_wide ? INT64_MAX : INT32_MAX) };

	return tp_build_constant(&parser->builder, type, value);
}

static const struct tp_node *parse_character(struct tp_parser *parser)
{
	scoped(outbuf_free) struct outbuf text = { 0 };

	tp_lexer_unquote(&parser->lexer, &text);
	tp_lexer_next(&parser->lexer);
	return tp_build_constant(&parser->builder, TP_INT, (uint8_t)outbuf_string(&text)[0]);
}

static const struct tp_node *parse_strings(struct tp_parser *parser)
{
	scoped(outbuf_free) struct outbuf text = { 0 };

	for (; parser->lexer.token == TP_TOKEN_STRING; tp_lexer_next(&parser->lexer))
		tp_lexer_unquote(&parser->lexer, &text);
	size_t length = strlen(outbuf_string(&text));
	const char *copy = arena_string(parser->builder.arena, text.data, length);

	return tp_build(&parser->builder,
			(struct tp_node){ TP_LITERAL,
					  { 1, false },
					  .text = { (const uint8_t *)copy, length } });
}

/* What follows REC, which a macro may have put in parentheses. */
static const struct tp_node *parse_record_member(struct tp_parser *parser)
{
	tp_parse_expect(parser, "->");
	const struct tp_field *field = tp_parse_field(parser);

	return field ? tp_build_field(&parser->builder, field) : tp_build_failure(&parser->builder);
}

static const struct tp_node *parse_name(struct tp_parser *parser)
{
	struct tp_lexer name = parser->lexer;

	tp_lexer_next(&parser->lexer);
	if (tp_lexer_is(&name, "REC"))
		return parse_record_member(parser);
	if (tp_lexer_accept(&parser->lexer, "("))
		return tp_parse_call(parser, &name);
	for (size_t i = 0; i < ARRAY_SIZE(known_constants); i++)
		if (tp_lexer_is(&name, known_constants[i].name))
			return tp_build_constant(&parser->builder, TP_INT,
						 (uint64_t)known_constants[i].value);
	return tp_parser_variable(parser, &name) ?: tp_build_unknown(&parser->builder, NULL);
}

static const struct tp_node *parse_parenthesised(struct tp_parser *parser)
{
	tp_parse_expect(parser, "(");
	if (tp_lexer_accept(&parser->lexer, "{"))
		return tp_parse_block(parser);

	struct tp_lexer ahead = parser->lexer;

	if (tp_lexer_accept(&ahead, "REC") && tp_lexer_accept(&ahead, ")")) {
		parser->lexer = ahead;
		return parse_record_member(parser);
	}
	const struct tp_node *node = NULL;

	do
		node = tp_parse_expression(parser);
	while (!parser->builder.failed && tp_lexer_accept(&parser->lexer, ","));
	tp_parse_expect(parser, ")");
	return node;
}

static const struct tp_node *parse_primary(struct tp_parser *parser)
{
	switch (parser->lexer.token) {
	case TP_TOKEN_NUMBER:
		return parse_number(parser);
	case TP_TOKEN_CHARACTER:
		return parse_character(parser);
	case TP_TOKEN_STRING:
		return parse_strings(parser);
	case TP_TOKEN_NAME:
		return parse_name(parser);
	default:
		return parse_parenthesised(parser);
	}
}

static const struct tp_node *parse_postfix(struct tp_parser *parser)
{
	struct tp_lexer *lexer = &parser->lexer;
	const struct tp_node *node = parse_primary(parser);

	while (!parser->builder.failed) {
		if (tp_lexer_accept(lexer, "[")) {
			node = tp_build_element(&parser->builder, node,
						tp_parse_expression(parser));
			tp_parse_expect(parser, "]");
		} else if (tp_lexer_accept(lexer, ".") || tp_lexer_accept(lexer, "->")) {
			/* No format gives the layout of a struct. */
			node = tp_build_unknown(&parser->builder, node);
			tp_lexer_next(lexer);
		} else {
			break;
		}
	}
	return node;
}

static const struct tp_node *parse_sizeof(struct tp_parser *parser)
{
	struct tp_type_name name = { 0 };
	uint64_t size = 0;

	if (tp_parse_cast(parser, &name)) {
		size = name.type.size;
	} else {
		const struct tp_node *node = parse_unary(parser);

		if (node->op == TP_FIELD_BYTES && node->field->storage == TP_IN_PLACE)
			size = node->field->size;
		else if (node->class == TP_IS_INTEGER && !node->doubt)
			size = node->type.size;
	}
	return size ? tp_build_constant(&parser->builder, parser->builder.unsigned_long, size)
		    : tp_build_unknown(&parser->builder, NULL);
}

static const struct tp_node *address_of(struct tp_builder *builder, const struct tp_node *node)
{
	if (node->class == TP_IS_MEMORY)
		return node;
	if (node->op == TP_ELEMENT)
		return tp_build_binary(builder, TP_ADD, node->operands[0], node->operands[1]);
	if (node->op != TP_LOAD)
		return tp_build_unknown(builder, node);

	const struct tp_node *memory = tp_build_field_bytes(builder, node->field);
	uint64_t index = (node->value - node->field->offset) / node->type.size;

	return tp_build_binary(builder, TP_ADD, tp_build_view(builder, node->type, memory),
			       tp_build_constant(builder, TP_INT, index));
}

/* The arithmetic ones are binary operators with a constant on the left. */
static const struct tp_node *apply_prefix(struct tp_builder *builder, char prefix,
					  const struct tp_node *node)
{
	const struct tp_node *zero = tp_build_constant(builder, TP_INT, 0);

	switch (prefix) {
	case '&':
		return address_of(builder, node);
	case '*':
		return tp_build_element(builder, node, zero);
	case '!':
		return tp_build_choice(builder, node, zero, tp_build_constant(builder, TP_INT, 1));
	case '~':
		return tp_build_binary(builder, TP_XOR,
				       tp_build_constant(builder, TP_INT, UINT64_MAX), node);
	default:
		return tp_build_binary(builder, prefix == '-' ? TP_SUBTRACT : TP_ADD, zero, node);
	}
}

static const struct tp_node *parse_prefixed(struct tp_parser *parser)
{
	struct tp_lexer *lexer = &parser->lexer;
	struct tp_type_name name = { 0 };
	char first = lexer->text[0];

	if (lexer->length == 1 && strchr("&*!~-+", first)) {
		tp_lexer_next(lexer);
		return apply_prefix(&parser->builder, first, parse_unary(parser));
	}
	if (tp_lexer_accept(lexer, "sizeof"))
		return parse_sizeof(parser);
	if (tp_parse_cast(parser, &name))
		return tp_parser_cast(parser, name, parse_unary(parser));
	return parse_postfix(parser);
}

/* Every cycle of the grammar passes through here. */
static const struct tp_node *nest(struct tp_parser *parser,
				  const struct tp_node *(*parse)(struct tp_parser *parser))
{
	if (parser->builder.failed || parser->nesting == DEEPEST_NESTING)
		return tp_build_failure(&parser->builder);
	parser->nesting++;
	const struct tp_node *node = parse(parser);

	parser->nesting--;
	return node;
}

static const struct tp_node *parse_unary(struct tp_parser *parser)
{
	return nest(parser, parse_prefixed);
}

static const struct binary_operator *binary_operator_at(const struct tp_lexer *lexer)
{
	for (size_t i = 0; i < ARRAY_SIZE(binary_operators); i++)
		if (tp_lexer_is(lexer, binary_operators[i].text))
			return &binary_operators[i];
	return NULL;
}

/* Takes the operators that bind tighter than `precedence`. */
static const struct tp_node *parse_binary(struct tp_parser *parser, int precedence)
{
	const struct tp_node *node = parse_unary(parser);

	while (!parser->builder.failed) {
		const struct binary_operator *next = binary_operator_at(&parser->lexer);

		if (!next || next->precedence <= precedence)
			break;
		tp_lexer_next(&parser->lexer);
		node = tp_build_binary(&parser->builder, next->op, node,
				       parse_binary(parser, next->precedence));
	}
	return node;
}

static const struct tp_node *parse_conditional(struct tp_parser *parser)
{
	const struct tp_node *condition = parse_binary(parser, 0);

	if (!tp_lexer_accept(&parser->lexer, "?"))
		return condition;
	const struct tp_node *if_true =
		tp_lexer_is(&parser->lexer, ":") ? condition : tp_parse_expression(parser);

	tp_parse_expect(parser, ":");
	return tp_build_choice(&parser->builder, condition, if_true, tp_parse_expression(parser));
}

const struct tp_node *tp_parse_expression(struct tp_parser *parser)
{
	return nest(parser, parse_conditional);
}

const struct tp_node *tp_parse_argument(struct tp_parser *parser)
{
	tp_parse_expect(parser, ",");
	return tp_parse_expression(parser);
}
