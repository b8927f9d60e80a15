/* A print format as a flat list of steps, each some fixed text and then one conversion. */
#pragma once

#include "base/arena.h"
#include "tracepoint/node.h"

enum tp_action {
	TP_PUT_NOTHING,
	/* With no width, precision or flag: */
	TP_PUT_SIGNED,
	TP_PUT_UNSIGNED,
	TP_PUT_HEX,
	TP_PUT_POINTER,
	TP_PUT_STRING,
	TP_PUT_PLAIN_TEXT,
	/* The rest: */
	TP_PUT_NUMBER,
	TP_PUT_CHARACTER,
	TP_PUT_TEXT,
	TP_PUT_FUNCTION,	/* %ps */
	TP_PUT_FUNCTION_OFFSET, /* %pS */
	TP_PUT_RETURN_ADDRESS,	/* %pB */
};

enum {
	TP_WIDEST = 1024, /* a larger width, or precision of a number, counts as this */
	TP_NO_PRECISION = -1,
};

/* The options of a printf conversion. */
struct tp_style {
	int width;     /* negative to pad on the right */
	int precision; /* negative if there is none */
	char letter;
	char sign; /* for a number that is not negative: '+', ' ' or 0 */
	bool zeros, alternate, left;
};

/* Reads an integer of any size as the end of a 64-bit word, without a branch. */
struct tp_shortcut {
	uint32_t end;	     /* of the integer in the payload; UINT32_MAX if there is no shortcut */
	uint8_t left, right; /* shifts that drop the rest of the word and extend the sign */
	bool swap;
	uint64_t mask;
};

struct tp_step {
	struct tp_text before;
	enum tp_action action;
	struct tp_shortcut shortcut;
	struct tp_type type; /* that the conversion takes an integer as */
	const struct tp_node *value;
	const struct tp_node *width, *precision; /* for a '*', else NULL */
	struct tp_style style;
};

struct tp_plan {
	const struct tp_step *steps;
	size_t count;
	size_t room; /* for all the fixed text and plain numbers */
};

struct tp_printer {
	struct arena arena;
	const struct tp_format *format;
	struct tp_plan line;
	struct tp_plan *field_plans; /* in the order of the format's fields */
	const struct tp_table *tables;
	enum tp_rendering rendering;
	bool needs_symbols;
};
