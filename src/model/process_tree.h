/* Threads under their processes, and processes under their parents. Use it after the last batch. */
#pragma once

#include "base/hash.h"
#include "base/vec.h"
#include "model/thread.h"

struct process_node {
	/* Its nearest ancestor that is in the tree; or NULL. */
	struct process_node *parent;
	VEC(struct process_node *) children;
	VEC(const struct thread *) threads; /* the main thread first, if it was added */
	uint32_t depth, place;		    /* `place` is in `processes` */
};

/* All zeros is an empty one. */
struct process_tree {
	/* Once finished: each is followed by its descendants, and siblings are oldest first. */
	VEC(struct process_node *) processes;
	struct intmap by_process;
};

/* Each thread at most once. */
void process_tree_add(struct process_tree *tree, const struct thread *thread);
void process_tree_finish(struct process_tree *tree);
void process_tree_free(struct process_tree *tree);
