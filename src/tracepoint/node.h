/* An argument of a print format, with its names resolved, and its value for a payload. */
#pragma once

#include "tracepoint/c_types.h"
#include "tracepoint/printer.h"

/* Text that is ready to print, with TP_TEXT_SLACK readable bytes from its start at least. */
struct tp_text {
	const char *data;
	size_t length;
};

enum {
	TP_TEXT_SLACK = 16
};

enum tp_op {
	/* Integers */
	TP_CONSTANT,
	TP_LOAD,    /* from the payload, at offset `value` */
	TP_UNKNOWN, /* counts as 0; its operand, if any, is what it depends on */
	TP_CONVERT,
	TP_ELEMENT, /* memory, index */
	TP_LENGTH,  /* memory */
	TP_BYTE_SWAP,
	TP_LEADING_ZEROS,
	TP_MULTIPLY,
	TP_DIVIDE,
	TP_REMAINDER,
	TP_ADD,
	TP_SUBTRACT,
	TP_AND,
	TP_XOR,
	TP_OR,
	TP_SHIFT_LEFT,
	TP_SHIFT_RIGHT,
	TP_LESS,
	TP_GREATER,
	TP_AT_MOST,
	TP_AT_LEAST,
	TP_EQUAL,
	TP_UNEQUAL,
	TP_BOTH,
	TP_EITHER,
	/* Of any class: condition, if true, if false */
	TP_CHOOSE,
	/* Memory */
	TP_LITERAL,
	TP_FIELD_BYTES,
	TP_ADVANCE, /* memory, elements */
	/* Text */
	TP_FLAGS,
	TP_SYMBOLIC,
	TP_HEX_BYTES,	  /* memory, count; `text` goes between bytes */
	TP_DECIMAL_ARRAY, /* memory, count, element size */
	TP_HEX_ARRAY,	  /* likewise */
	TP_BITMAP,	  /* memory, bits; `value` is the size of a long */
	TP_BIT_LIST,	  /* likewise */
	TP_ADDRESS,	  /* memory; `text` is what followed %p */
};

enum tp_class {
	TP_IS_INTEGER,
	TP_IS_MEMORY,
	TP_IS_TEXT,
};

/* In rising order of doubt. */
enum tp_doubt {
	TP_CERTAIN,
	TP_LACKS_CONSTANT, /* uses a variable or enum that only the kernel knew */
	TP_UNKNOWABLE,
};

enum {
	TP_SIEVE_FLAGS = 64,
	TP_DIGIT_VALUES = 16,
};

/*
 * Finds which of TP_SIEVE_FLAGS flags a value may hold without trying each. For each hexadecimal
 * digit of the value and each thing that it can be: the flags that need no more of that digit.
 */
struct tp_sieve {
	uint64_t named; /* the flags that exist and are not zero */
	unsigned digits;
	const uint64_t (*allowed)[TP_DIGIT_VALUES];
};

/* A __print_flags or __print_symbolic table. */
struct tp_table {
	struct tp_names names;
	const struct tp_text *texts; /* of the names */
	struct tp_text delimiter;
	const struct tp_sieve *sieves; /* for flags; as many as cover the names */
	const struct tp_field *field;  /* that it is applied to, or NULL */
	const struct tp_table *next;   /* in the same format */
};

struct tp_node {
	enum tp_op op;
	struct tp_type type; /* of an integer, or of memory's elements */
	bool swap;
	uint64_t value;
	const struct tp_node *operands[3];
	struct bytes text;
	const struct tp_table *table;

	/* Summaries of the whole subtree. */
	enum tp_class class;
	enum tp_doubt doubt;
	const struct tp_field *field; /* one that it reads; NULL if it is constant */
	bool reads_more_fields;
	uint32_t depth, cost;
};

uint64_t tp_node_compute(const struct tp_node *node, struct bytes payload);
/* Of a memory node; cut to the payload. */
struct bytes tp_node_bytes(const struct tp_node *node, struct bytes payload);

/* Of an integer node, extended to 64 bits as its type says. */
ALWAYS_INLINE uint64_t tp_node_integer(const struct tp_node *node, struct bytes payload)
{
	if (likely(node->op == TP_LOAD))
		return likely(node->value + node->type.size <= payload.size)
			       ? tp_load(payload.data + node->value, node->type.size,
					 node->type.is_signed, node->swap)
			       : 0;
	return node->op == TP_CONSTANT ? node->value : tp_node_compute(node, payload);
}

/* The branch of a conditional that applies; any other node itself. */
static inline const struct tp_node *tp_node_chosen(const struct tp_node *node, struct bytes payload)
{
	while (node->op == TP_CHOOSE)
		node = node->operands[tp_node_integer(node->operands[0], payload) ? 1 : 2];
	return node;
}
