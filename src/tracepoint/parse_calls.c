/* The functions that print formats call. */
#include "base/vec.h"
#include "tracepoint/parser.h"

struct print_helper {
	const char *name;
	/* Takes the arguments. */
	const struct tp_node *(*parse)(struct tp_parser *parser,
				       const struct print_helper *function);
	enum tp_op op;
	uint8_t size;	  /* of the integer that it works on; 0 for a long */
	const char *text; /* between bytes */
};

static const struct tp_node *parse_field_bytes(struct tp_parser *parser,
					       const struct print_helper *function)
{
	const struct tp_field *field = tp_parse_field(parser);

	return field ? tp_build_field_bytes(&parser->builder, field)
		     : tp_build_failure(&parser->builder);
}

/* How many pieces of `size` bytes the memory has. */
static const struct tp_node *count_of(struct tp_builder *builder, const struct tp_node *memory,
				      const struct tp_node *size)
{
	const struct tp_node *length = tp_build(
		builder, (struct tp_node){ TP_LENGTH, { 4, false }, .operands = { memory } });

	return size ? tp_build_binary(builder, TP_DIVIDE, length, size) : length;
}

static const struct tp_node *parse_field_length(struct tp_parser *parser,
						const struct print_helper *function)
{
	return count_of(&parser->builder, parse_field_bytes(parser, function), NULL);
}

static const struct tp_node *parse_bitmask(struct tp_parser *parser,
					   const struct print_helper *function)
{
	const struct tp_node *memory = parse_field_bytes(parser, function);
	const struct tp_node *all = tp_build_constant(&parser->builder, TP_INT, INT32_MAX);

	return tp_build_dump(&parser->builder,
			     (struct tp_node){ function->op, .operands = { memory, all } });
}

static const struct tp_node *parse_hex(struct tp_parser *parser,
				       const struct print_helper *function)
{
	struct tp_node node = { TP_HEX_BYTES, .text = { (const uint8_t *)function->text,
							strlen(function->text) } };

	node.operands[0] = tp_parse_expression(parser);
	node.operands[1] = tp_parse_argument(parser);
	return tp_build_dump(&parser->builder, node);
}

static const struct tp_node *parse_array(struct tp_parser *parser,
					 const struct print_helper *function)
{
	struct tp_node node = { TP_DECIMAL_ARRAY };

	node.operands[0] = tp_parse_expression(parser);
	node.operands[1] = tp_parse_argument(parser);
	node.operands[2] = tp_parse_argument(parser);
	return tp_build_dump(&parser->builder, node);
}

static const struct tp_node *parse_dynamic_array(struct tp_parser *parser,
						 const struct print_helper *function)
{
	const struct tp_node *memory = parse_field_bytes(parser, function);
	const struct tp_node *size = tp_parse_argument(parser);
	const struct tp_node *count = count_of(&parser->builder, memory, size);

	return tp_build_dump(&parser->builder,
			     (struct tp_node){ TP_HEX_ARRAY, .operands = { memory, count, size } });
}

typedef VEC(struct tp_name) name_list;

/* Takes "{ VALUE, "NAME" }". One whose value only the kernel knew is left out. */
static void parse_entry(struct tp_parser *parser, enum tp_op op, name_list *names)
{
	tp_parse_expect(parser, "{");
	if (tp_lexer_accept(&parser->lexer, "}"))
		return;
	const struct tp_node *value = tp_parse_expression(parser);
	const struct tp_node *name = tp_parse_argument(parser);

	tp_lexer_accept(&parser->lexer, ",");
	tp_parse_expect(parser, "}");
	if (value->op != TP_CONSTANT || name->op != TP_LITERAL)
		return;
	/* 1 << 31 is one flag, although it is a negative int. */
	struct tp_type type = { value->type.size, op == TP_SYMBOLIC && value->type.is_signed };

	vec_push(names, (struct tp_name){ tp_type_wrap(type, value->value),
					  (const char *)name->text.data });
}

static struct tp_sieve make_sieve(struct arena *arena, const struct tp_name *flags, size_t count)
{
	struct tp_sieve sieve = { .digits = 1 };

	for (size_t i = 0; i < count; i++) {
		sieve.named |= (uint64_t)(flags[i].value != 0) << i;
		sieve.digits = MAX(sieve.digits, (67U - __builtin_clzll(flags[i].value | 1)) / 4);
	}
	uint64_t(*allowed)[TP_DIGIT_VALUES] = arena_alloc(arena, sieve.digits * sizeof(*allowed));

	for (unsigned digit = 0; digit < sieve.digits; digit++)
		for (size_t i = 0; i < count; i++)
			for (uint64_t value = 0; value < TP_DIGIT_VALUES; value++)
				if (!((flags[i].value >> 4 * digit) % TP_DIGIT_VALUES & ~value))
					allowed[digit][value] |= UINT64_C(1) << i;
	sieve.allowed = allowed;
	return sieve;
}

static const struct tp_sieve *make_sieves(struct arena *arena, const struct tp_names *flags)
{
	struct tp_sieve *sieves =
		arena_alloc(arena, (flags->count / TP_SIEVE_FLAGS + 1) * sizeof(*sieves));

	for (size_t first = 0; first < flags->count; first += TP_SIEVE_FLAGS)
		sieves[first / TP_SIEVE_FLAGS] = make_sieve(
			arena, flags->items + first, MIN(flags->count - first, TP_SIEVE_FLAGS));
	return sieves;
}

static void keep_names(struct tp_builder *builder, const name_list *names, struct tp_table *table)
{
	struct tp_name *items = arena_alloc(builder->arena, (names->count + 1) * sizeof(*items));
	struct tp_text *texts = arena_alloc(builder->arena, (names->count + 1) * sizeof(*texts));

	for (size_t i = 0; i < names->count; i++) {
		items[i] = names->items[i];
		texts[i] = tp_build_text(builder, items[i].name, strlen(items[i].name));
	}
	table->names.items = items;
	table->names.count = names->count;
	table->texts = texts;
	if (table->names.delimiter)
		table->sieves = make_sieves(builder->arena, &table->names);
	table->next = builder->tables;
	builder->tables = table;
}

static const struct tp_node *parse_table(struct tp_parser *parser,
					 const struct print_helper *function)
{
	struct tp_builder *builder = &parser->builder;
	struct tp_table *table = arena_alloc(builder->arena, sizeof(*table));
	const struct tp_node *value = tp_as_integer(builder, tp_parse_expression(parser));
	name_list names = { 0 };

	if (function->op == TP_FLAGS) {
		const struct tp_node *delimiter = tp_parse_argument(parser);
		const char *text =
			delimiter->op == TP_LITERAL ? (const char *)delimiter->text.data : "";

		table->names.delimiter = text;
		table->delimiter = tp_build_text(builder, text, strlen(text));
	}
	while (!builder->failed && tp_lexer_accept(&parser->lexer, ",") &&
	       !tp_lexer_is(&parser->lexer, ")"))
		parse_entry(parser, function->op, &names);
	table->field = value->reads_more_fields ? NULL : value->field;
	keep_names(builder, &names, table);
	vec_free(&names);
	return tp_build(builder,
			(struct tp_node){ function->op, .operands = { value }, .table = table });
}

static const struct tp_node *parse_bit_operation(struct tp_parser *parser,
						 const struct print_helper *function)
{
	struct tp_type type = { function->size ?: parser->builder.unsigned_long.size, false };
	const struct tp_node *value =
		tp_build_convert(&parser->builder, type, tp_parse_expression(parser));

	return tp_build(&parser->builder,
			(struct tp_node){ function->op,
					  function->op == TP_BYTE_SWAP ? type : TP_INT,
					  .operands = { value } });
}

static const struct tp_node *parse_nanoseconds(struct tp_parser *parser,
					       const struct print_helper *function)
{
	struct tp_builder *builder = &parser->builder;
	const struct tp_node *second =
		tp_build_constant(builder, (struct tp_type){ 8, false }, NS_PER_SECOND);

	return tp_build_binary(builder, function->op, tp_parse_expression(parser), second);
}

static const struct tp_node *parse_expect(struct tp_parser *parser,
					  const struct print_helper *function)
{
	const struct tp_node *value = tp_parse_expression(parser);

	tp_parse_argument(parser);
	return value;
}

static const struct tp_node *parse_constant_p(struct tp_parser *parser,
					      const struct print_helper *function)
{
	return tp_build_constant(&parser->builder, TP_INT, !tp_parse_expression(parser)->field);
}

static const struct tp_node *parse_choose_expr(struct tp_parser *parser,
					       const struct print_helper *function)
{
	const struct tp_node *condition = tp_parse_expression(parser);
	const struct tp_node *if_true = tp_parse_argument(parser);

	return tp_build_choice(&parser->builder, condition, if_true, tp_parse_argument(parser));
}

/* Given constants, it is one more constant that the recording lacks. Given a field, it fails. */
static const struct tp_node *parse_kernel_function(struct tp_parser *parser)
{
	while (!parser->builder.failed && !tp_lexer_is(&parser->lexer, ")")) {
		if (tp_parse_expression(parser)->field)
			return tp_build_failure(&parser->builder);
		tp_lexer_accept(&parser->lexer, ",");
	}
	return tp_build_unknown(&parser->builder, NULL);
}

static const struct print_helper functions[] = {
	{ "__get_str", parse_field_bytes },
	{ "__get_rel_str", parse_field_bytes },
	{ "__get_dynamic_array", parse_field_bytes },
	{ "__get_rel_dynamic_array", parse_field_bytes },
	{ "__get_sockaddr", parse_field_bytes },
	{ "__get_rel_sockaddr", parse_field_bytes },
	{ "__get_dynamic_array_len", parse_field_length },
	{ "__get_rel_dynamic_array_len", parse_field_length },
	{ "__get_bitmask", parse_bitmask, TP_BITMAP },
	{ "__get_rel_bitmask", parse_bitmask, TP_BITMAP },
	{ "__get_cpumask", parse_bitmask, TP_BIT_LIST },
	{ "__get_rel_cpumask", parse_bitmask, TP_BIT_LIST },
	{ "__print_flags", parse_table, TP_FLAGS },
	{ "__print_flags_u64", parse_table, TP_FLAGS },
	{ "__print_symbolic", parse_table, TP_SYMBOLIC },
	{ "__print_symbolic_u64", parse_table, TP_SYMBOLIC },
	{ "__print_hex", parse_hex, .text = " " },
	{ "__print_hex_str", parse_hex, .text = "" },
	{ "__print_array", parse_array },
	{ "__print_dynamic_array", parse_dynamic_array },
	{ "__print_ns_to_secs", parse_nanoseconds, TP_DIVIDE },
	{ "__print_ns_without_secs", parse_nanoseconds, TP_REMAINDER },
	{ "__builtin_expect", parse_expect },
	{ "__builtin_constant_p", parse_constant_p },
	{ "__builtin_choose_expr", parse_choose_expr },
	{ "__builtin_bswap16", parse_bit_operation, TP_BYTE_SWAP, 2 },
	{ "__builtin_bswap32", parse_bit_operation, TP_BYTE_SWAP, 4 },
	{ "__builtin_bswap64", parse_bit_operation, TP_BYTE_SWAP, 8 },
	{ "__fswab16", parse_bit_operation, TP_BYTE_SWAP, 2 },
	{ "__fswab32", parse_bit_operation, TP_BYTE_SWAP, 4 },
	{ "__fswab64", parse_bit_operation, TP_BYTE_SWAP, 8 },
	{ "__builtin_clz", parse_bit_operation, TP_LEADING_ZEROS, 4 },
	{ "__builtin_clzl", parse_bit_operation, TP_LEADING_ZEROS },
	{ "__builtin_clzll", parse_bit_operation, TP_LEADING_ZEROS, 8 },
};

const struct tp_node *tp_parse_call(struct tp_parser *parser, const struct tp_lexer *function)
{
	const struct print_helper *known = NULL;

	for (size_t i = 0; i < ARRAY_SIZE(functions) && !known; i++)
		if (tp_lexer_is(function, functions[i].name))
			known = &functions[i];
	const struct tp_node *node =
		known ? known->parse(parser, known) : parse_kernel_function(parser);

	tp_parse_expect(parser, ")");
	return node;
}
