/*
 * Makes nodes by the rules of C, and folds what is constant. Failure is sticky and no function
 * returns NULL, so a whole format needs one check.
 */
#pragma once

#include "base/arena.h"
#include "tracepoint/node.h"

#define TP_INT ((struct tp_type){ 4, true })

struct tp_builder {
	struct arena *arena;
	const struct tp_format *format;
	struct tp_type unsigned_long;
	bool swap;
	bool failed;
	const struct tp_table *tables; /* the latest first */
};

struct tp_builder tp_builder_for(const struct tp_format *format, struct arena *arena);

/* From `op`, `type`, `operands` and what else the op needs; fills in the summaries. */
const struct tp_node *tp_build(struct tp_builder *builder, struct tp_node node);
const struct tp_node *tp_build_failure(struct tp_builder *builder);
const struct tp_node *tp_build_constant(struct tp_builder *builder, struct tp_type type,
					uint64_t value);
/* A value that the recording does not hold. `source` is what it comes from, or NULL. */
const struct tp_node *tp_build_unknown(struct tp_builder *builder, const struct tp_node *source);
const struct tp_node *tp_build_field(struct tp_builder *builder, const struct tp_field *field);
/* The memory that holds a field of any kind. */
const struct tp_node *tp_build_field_bytes(struct tp_builder *builder,
					   const struct tp_field *field);

/* The node if it is of that class, else an unknown. */
const struct tp_node *tp_as_integer(struct tp_builder *builder, const struct tp_node *node);
const struct tp_node *tp_build_convert(struct tp_builder *builder, struct tp_type type,
				       const struct tp_node *node);
/* The same memory, seen as elements of another type. */
const struct tp_node *tp_build_view(struct tp_builder *builder, struct tp_type type,
				    const struct tp_node *memory);
const struct tp_node *tp_build_binary(struct tp_builder *builder, enum tp_op op,
				      const struct tp_node *left, const struct tp_node *right);
const struct tp_node *tp_build_choice(struct tp_builder *builder, const struct tp_node *condition,
				      const struct tp_node *if_true,
				      const struct tp_node *if_false);
const struct tp_node *tp_build_element(struct tp_builder *builder, const struct tp_node *memory,
				       const struct tp_node *index);
/* A text node whose operands are memory and then integers. */
const struct tp_node *tp_build_dump(struct tp_builder *builder, struct tp_node node);

/* Escapes text of the format itself, in which a tab is layout. */
struct tp_text tp_build_text(struct tp_builder *builder, const char *text, size_t length);
