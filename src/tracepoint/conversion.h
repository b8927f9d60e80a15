/* From one printf conversion, or one bare field, to a step. */
#pragma once

#include "tracepoint/parser.h"
#include "tracepoint/plan.h"

/* `*at` follows a '%' and is moved past the conversion, whose arguments come from the parser. */
struct tp_step tp_conversion_step(struct tp_parser *parser, const char **at);
/* Shows a field by its declared type. */
struct tp_step tp_field_step(struct tp_builder *builder, const struct tp_field *field);
