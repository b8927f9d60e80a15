/* The C expressions of a print format. */
#pragma once

#include "tracepoint/builder.h"
#include "tracepoint/lexer.h"

enum {
	TP_MOST_VARIABLES = 64
};

struct tp_parser {
	struct tp_builder builder;
	struct tp_lexer lexer;
	unsigned nesting;
	/* Those of the statement expressions that are open. */
	struct tp_variable {
		struct tp_lexer name;
		const struct tp_node *value;
	} variables[TP_MOST_VARIABLES];
	size_t variable_count;
};

/* Up to the next comma. Check `builder.failed` afterwards. */
const struct tp_node *tp_parse_expression(struct tp_parser *parser);
/* A comma, and the expression after it. */
const struct tp_node *tp_parse_argument(struct tp_parser *parser);

/* For the files that share the grammar: */

/* Takes the token, or fails. */
void tp_parse_expect(struct tp_parser *parser, const char *text);
/* Takes a name, and gives the field of that name; else fails and gives NULL. */
const struct tp_field *tp_parse_field(struct tp_parser *parser);
/* The arguments of a call and its closing parenthesis. */
const struct tp_node *tp_parse_call(struct tp_parser *parser, const struct tp_lexer *function);
/* What follows "({", up to and with "})". */
const struct tp_node *tp_parse_block(struct tp_parser *parser);
/* The value of the variable that `name` stands at, or NULL. */
const struct tp_node *tp_parser_variable(const struct tp_parser *parser,
					 const struct tp_lexer *name);

/* A type as a cast or a declaration spells it. */
struct tp_type_name {
	struct tp_type type, pointee; /* of size 0 where unknown */
	bool is_pointer, is_bool;
};

const struct tp_node *tp_parser_cast(struct tp_parser *parser, struct tp_type_name name,
				     const struct tp_node *node);
/* Takes a cast's "(TYPE)" if one is next. */
bool tp_parse_cast(struct tp_parser *parser, struct tp_type_name *name);
