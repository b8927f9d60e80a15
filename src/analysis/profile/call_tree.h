/*
 * The one call tree: entries' stacks, joined where their calls have the same names. Nothing is
 * copied from a stack, and a node is worked out only when it is opened, so the cost follows what is
 * looked at. A node's trails are a part of its parent's, and opening it reorders only its own.
 */
#pragma once

#include "analysis/profile/profile.h"

enum call_order {
	ORDER_CALLER, /* top-down: outermost frame first */
	ORDER_CALLEE  /* bottom-up */
};

/* The frame at `position` when a stack is read in that order. */
static inline const struct frame *stack_call(const struct stack *stack, enum call_order order,
					     uint32_t position)
{
	return stack->frames[order == ORDER_CALLEE ? position : stack->depth - 1 - position];
}

/* An entry's stack, from one call on. The pipeline keeps a stack's depth well within 16 bits. */
struct trail {
	uint32_t entry;	 /* among the tree's */
	uint16_t start;	 /* the position of its first call */
	uint16_t agreed; /* the tree's own */
};

typedef VEC(struct trail) trail_list;

/* A run of calls with no branch in it, and no trail that ends before its last call. */
struct call_node {
	struct amount total;
	struct trail *trails; /* all that pass through it; of no use once it is open */
	uint32_t trail_count;
	struct trail example; /* one of them */
	uint32_t depth;	      /* how many calls lead to it */
	bool is_root;	      /* and so has no calls */
	bool is_open, is_aligned;

	/* Set by call_node_open(): */
	uint32_t length;
	uint32_t child_count;
	struct amount self;	    /* of the trails that end here */
	struct call_node *children; /* in no order */
};

struct named_frame {
	const struct frame *frame;
	uint32_t name;
};

/* Set the first four members, and leave the rest zero. It serves any number of roots. */
struct call_tree {
	const struct profile_entry *const *entries;
	enum call_order order;
	/* A small number, the same for frames that are to count as one call. */
	uint32_t (*name)(struct call_tree *self, uint32_t entry, const struct frame *frame);
	uint64_t least_weight; /* a lighter node is left out of its parent's children */

	struct named_frame *recent_names;

	/* Scratch, for sorting trails and sharing them among children. */
	VEC(struct named_frame) guide; /* by depth */
	VEC(uint32_t) child_by_name;   /* one more than the child's index, or 0 */
	VEC(struct call_node) children;
	trail_list trails;
	VEC(uint32_t) numbers;
};

void call_tree_free(struct call_tree *tree);

/* Not yet open. The trails must outlive it. */
struct call_node call_tree_root(const struct call_tree *tree, struct trail *trails, size_t count);
void call_node_open(struct call_tree *tree, struct call_node *node);
/* Frees all that is below the node. */
void call_node_free(struct call_node *node);
/* The name of one of the `length` calls of an open node, or of the first call of any but a root. */
uint32_t call_node_name(struct call_tree *tree, const struct call_node *node, uint32_t index);
