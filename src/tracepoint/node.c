#include "tracepoint/node.h"

/* By zero it gives zero, where the kernel would have stopped. */
static uint64_t divide(enum tp_op op, bool is_signed, uint64_t left, uint64_t right)
{
	if (!right)
		return 0;
	if (!is_signed)
		return op == TP_DIVIDE ? left / right : left % right;
	if (right == UINT64_MAX) /* -1, by which the lowest value overflows */
		return op == TP_DIVIDE ? -left : 0;
	return (uint64_t)(op == TP_DIVIDE ? (int64_t)left / (int64_t)right
					  : (int64_t)left % (int64_t)right);
}

static bool is_less(bool is_signed, uint64_t first, uint64_t second)
{
	return is_signed ? (int64_t)first < (int64_t)second : first < second;
}

static uint64_t combine(enum tp_op op, bool is_signed, uint64_t a, uint64_t b)
{
	switch (op) {
	case TP_MULTIPLY:
		return a * b;
	case TP_ADD:
		return a + b;
	case TP_SUBTRACT:
		return a - b;
	case TP_XOR:
		return a ^ b;
	case TP_OR:
		return a | b;
	case TP_SHIFT_LEFT:
		return a << b % 64;
	case TP_SHIFT_RIGHT:
		return is_signed ? (uint64_t)((int64_t)a >> b % 64) : a >> b % 64;
	case TP_LESS:
		return is_less(is_signed, a, b);
	case TP_GREATER:
		return is_less(is_signed, b, a);
	case TP_AT_MOST:
		return !is_less(is_signed, b, a);
	case TP_AT_LEAST:
		return !is_less(is_signed, a, b);
	case TP_EQUAL:
		return a == b;
	case TP_UNEQUAL:
		return a != b;
	case TP_BOTH:
		return a && b;
	case TP_EITHER:
		return a || b;
	default:
		return divide(op, is_signed, a, b);
	}
}

/* What is left of a memory node's bytes after as many elements as `count` gives. */
static struct bytes advance(const struct tp_node *memory, const struct tp_node *count,
			    struct bytes payload)
{
	struct bytes bytes = tp_node_bytes(memory, payload);
	uint64_t elements = tp_node_integer(count, payload);
	size_t skipped = MIN(MIN(elements, bytes.size) * memory->type.size, bytes.size);

	return (struct bytes){ bytes.data + skipped, bytes.size - skipped };
}

static uint64_t element(const struct tp_node *node, struct bytes payload)
{
	struct bytes rest = advance(node->operands[0], node->operands[1], payload);

	if (rest.size < node->type.size)
		return 0;
	return tp_load(rest.data, node->type.size, node->type.is_signed, node->swap);
}

static NEVER_INLINE uint64_t compute_unwrapped(const struct tp_node *node, struct bytes payload)
{
	const struct tp_node *first = node->operands[0];

	switch (node->op) {
	case TP_UNKNOWN:
		return 0;
	case TP_CHOOSE:
		return tp_node_integer(tp_node_chosen(node, payload), payload);
	case TP_ELEMENT:
		return element(node, payload);
	case TP_LENGTH:
		return tp_node_bytes(first, payload).size;
	default:
		break;
	}
	uint64_t value = tp_node_integer(first, payload);

	switch (node->op) {
	case TP_CONVERT:
		return value;
	case TP_BYTE_SWAP:
		return bswap_64(value) >> (64 - 8 * first->type.size);
	case TP_LEADING_ZEROS:
		return (value ? (uint64_t)__builtin_clzll(value) : 64) -
		       (64 - 8 * first->type.size);
	default:
		return combine(node->op, first->type.is_signed, value,
			       tp_node_integer(node->operands[1], payload));
	}
}

uint64_t tp_node_compute(const struct tp_node *node, struct bytes payload)
{
	/* Most are masks, and operands of one type need no wrapping. */
	if (likely(node->op == TP_AND))
		return tp_node_integer(node->operands[0], payload) &
		       tp_node_integer(node->operands[1], payload);
	return tp_type_wrap(node->type, compute_unwrapped(node, payload));
}

struct bytes tp_node_bytes(const struct tp_node *node, struct bytes payload)
{
	node = tp_node_chosen(node, payload);
	if (node->op == TP_FIELD_BYTES)
		return tp_field_bytes(node->field, payload);
	if (node->op == TP_ADVANCE)
		return advance(node->operands[0], node->operands[1], payload);
	return node->text;
}
