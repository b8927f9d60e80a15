#include "tracepoint/builder.h"

/* These bound the stack and the time that one argument takes for a sample. */
enum {
	DEEPEST_NODE = 256,
	HIGHEST_COST = 4096,
};

struct tp_builder tp_builder_for(const struct tp_format *format, struct arena *arena)
{
	return (struct tp_builder){
		.arena = arena,
		.format = format,
		.unsigned_long = { (uint8_t)tp_catalog_long_size(format->catalog), false },
		.swap = tp_catalog_big_endian(format->catalog) != (BYTE_ORDER == BIG_ENDIAN),
	};
}

const struct tp_node *tp_build_failure(struct tp_builder *builder)
{
	static const struct tp_node zero = { .op = TP_CONSTANT, .type = { 4, true } };

	builder->failed = true;
	return &zero;
}

static void summarise(struct tp_node *node)
{
	if (node->op != TP_CHOOSE)
		node->class = node->op < TP_CHOOSE  ? TP_IS_INTEGER
			      : node->op < TP_FLAGS ? TP_IS_MEMORY
						    : TP_IS_TEXT;
	node->cost = 1;
	for (size_t i = 0; i < ARRAY_SIZE(node->operands) && node->operands[i]; i++) {
		const struct tp_node *operand = node->operands[i];

		node->field = node->field ?: operand->field;
		node->reads_more_fields |= operand->reads_more_fields ||
					   (operand->field && operand->field != node->field);
		node->doubt = MAX(node->doubt, operand->doubt);
		node->depth = MAX(node->depth, operand->depth + 1);
		node->cost += operand->cost;
	}
}

static struct tp_node folded(const struct tp_node *node)
{
	return (struct tp_node){
		.op = node->doubt ? TP_UNKNOWN : TP_CONSTANT,
		.type = node->type,
		.value = node->doubt ? 0 : tp_node_integer(node, (struct bytes){ 0 }),
		.doubt = node->doubt ? TP_LACKS_CONSTANT : TP_CERTAIN,
		.cost = 1,
	};
}

const struct tp_node *tp_build(struct tp_builder *builder, struct tp_node node)
{
	summarise(&node);
	if (builder->failed || node.depth > DEEPEST_NODE || node.cost > HIGHEST_COST)
		return tp_build_failure(builder);
	node.swap = builder->swap;
	if (node.class == TP_IS_INTEGER && !node.field)
		node = folded(&node);
	return arena_copy(builder->arena, &node, sizeof(node));
}

const struct tp_node *tp_build_constant(struct tp_builder *builder, struct tp_type type,
					uint64_t value)
{
	return tp_build(builder,
			(struct tp_node){ TP_CONSTANT, type, .value = tp_type_wrap(type, value) });
}

const struct tp_node *tp_build_unknown(struct tp_builder *builder, const struct tp_node *source)
{
	return tp_build(builder,
			(struct tp_node){ TP_UNKNOWN, builder->unsigned_long,
					  .operands = { source }, .doubt = TP_UNKNOWABLE });
}

static struct tp_type element_type(const struct tp_field *field)
{
	return (struct tp_type){ (uint8_t)field->element_size, field->is_signed };
}

const struct tp_node *tp_build_field_bytes(struct tp_builder *builder, const struct tp_field *field)
{
	return tp_build(builder,
			(struct tp_node){ TP_FIELD_BYTES, element_type(field), .field = field });
}

const struct tp_node *tp_build_field(struct tp_builder *builder, const struct tp_field *field)
{
	if (field->kind != TP_INTEGER)
		return tp_build_field_bytes(builder, field);
	return tp_build(builder, (struct tp_node){ TP_LOAD, element_type(field),
						   .value = field->offset, .field = field });
}

const struct tp_node *tp_as_integer(struct tp_builder *builder, const struct tp_node *node)
{
	return node->class == TP_IS_INTEGER ? node : tp_build_unknown(builder, node);
}

const struct tp_node *tp_build_view(struct tp_builder *builder, struct tp_type type,
				    const struct tp_node *memory)
{
	struct tp_node copy = *memory;

	copy.type = type;
	return tp_build(builder, copy);
}

const struct tp_node *tp_build_convert(struct tp_builder *builder, struct tp_type type,
				       const struct tp_node *node)
{
	node = tp_as_integer(builder, node);
	if (node->type.size == type.size && node->type.is_signed == type.is_signed)
		return node;
	if (node->op == TP_LOAD && node->type.size == type.size)
		return tp_build_view(builder, type, node);
	return tp_build(builder, (struct tp_node){ TP_CONVERT, type, .operands = { node } });
}

static struct tp_type promoted(struct tp_type type)
{
	return type.size < TP_INT.size ? TP_INT : type;
}

/* C's usual arithmetic conversions. */
static struct tp_type common_type(struct tp_type a, struct tp_type b)
{
	a = promoted(a);
	b = promoted(b);
	if (a.size != b.size)
		return a.size > b.size ? a : b;
	return (struct tp_type){ a.size, a.is_signed && b.is_signed };
}

/* A pointer to memory is never null. */
static const struct tp_node *as_condition(struct tp_builder *builder, const struct tp_node *node)
{
	return node->class == TP_IS_INTEGER ? node : tp_build_constant(builder, TP_INT, 1);
}

const struct tp_node *tp_build_binary(struct tp_builder *builder, enum tp_op op,
				      const struct tp_node *left, const struct tp_node *right)
{
	struct tp_node node = { op, TP_INT };

	if (op == TP_BOTH || op == TP_EITHER) {
		node.operands[0] = as_condition(builder, left);
		node.operands[1] = as_condition(builder, right);
		return tp_build(builder, node);
	}
	right = tp_as_integer(builder, right);
	if (op == TP_ADD && left->class == TP_IS_MEMORY)
		return tp_build(builder, (struct tp_node){ TP_ADVANCE, left->type,
							   .operands = { left, right } });
	left = tp_as_integer(builder, left);
	bool is_shift = op == TP_SHIFT_LEFT || op == TP_SHIFT_RIGHT;
	struct tp_type type = common_type(left->type, is_shift ? TP_INT : right->type);

	node.operands[0] = tp_build_convert(builder, type, left);
	node.operands[1] = is_shift ? right : tp_build_convert(builder, type, right);
	if (op < TP_LESS)
		node.type = type;
	return tp_build(builder, node);
}

const struct tp_node *tp_build_choice(struct tp_builder *builder, const struct tp_node *condition,
				      const struct tp_node *if_true, const struct tp_node *if_false)
{
	struct tp_node node = { TP_CHOOSE, if_true->type };

	condition = as_condition(builder, condition);
	node.class = if_true->class == if_false->class ? if_true->class : TP_IS_TEXT;
	if (node.class == TP_IS_INTEGER) {
		node.type = common_type(if_true->type, if_false->type);
		if_true = tp_build_convert(builder, node.type, if_true);
		if_false = tp_build_convert(builder, node.type, if_false);
	}
	if (condition->op == TP_CONSTANT)
		return condition->value ? if_true : if_false;
	node.operands[0] = condition;
	node.operands[1] = if_true;
	node.operands[2] = if_false;
	return tp_build(builder, node);
}

const struct tp_node *tp_build_element(struct tp_builder *builder, const struct tp_node *memory,
				       const struct tp_node *index)
{
	const struct tp_field *field = memory->field;

	index = tp_as_integer(builder, index);
	if (memory->class != TP_IS_MEMORY)
		return tp_build_unknown(builder, tp_build_binary(builder, TP_ADD, memory, index));
	if (memory->op == TP_FIELD_BYTES && field->storage == TP_IN_PLACE &&
	    index->op == TP_CONSTANT && index->value < field->size / memory->type.size) {
		uint64_t offset = field->offset + index->value * memory->type.size;

		return tp_build(builder, (struct tp_node){ TP_LOAD, memory->type, .value = offset,
							   .field = field });
	}
	return tp_build(builder, (struct tp_node){ TP_ELEMENT, memory->type,
						   .operands = { memory, index } });
}

const struct tp_node *tp_build_dump(struct tp_builder *builder, struct tp_node node)
{
	if (node.operands[0]->class != TP_IS_MEMORY)
		return tp_build_unknown(builder, node.operands[0]);
	for (size_t i = 1; i < ARRAY_SIZE(node.operands) && node.operands[i]; i++)
		node.operands[i] = tp_as_integer(builder, node.operands[i]);
	node.value = builder->unsigned_long.size;
	return tp_build(builder, node);
}

struct tp_text tp_build_text(struct tp_builder *builder, const char *text, size_t length)
{
	scoped(outbuf_free) struct outbuf escaped = { 0 };

	for (size_t at = 0; at < length;) {
		const char *tab = memchr(text + at, '\t', length - at);
		size_t end = tab ? (size_t)(tab - text) : length;

		out_escaped(&escaped, text + at, end - at);
		out_repeat(&escaped, '\t', tab != NULL);
		at = end + 1;
	}
	length = escaped.size;
	out_repeat(&escaped, '\0', TP_TEXT_SLACK);
	return (struct tp_text){ arena_copy(builder->arena, escaped.data, escaped.size), length };
}
