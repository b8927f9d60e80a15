#include "model/process_tree.h"

#include "model/machine.h"

/* It was there before the process was, so following creators always comes to an end. */
static const struct thread *creator_of_process(const struct thread *thread)
{
	return container_of(thread, const struct task, thread)->process->creator;
}

void process_tree_add(struct process_tree *tree, const struct thread *thread)
{
	struct process_node *node = intmap_get(&tree->by_process, thread->process_index);

	if (!node) {
		node = xcalloc(1, sizeof(*node));
		vec_push(&tree->processes, node);
		intmap_put(&tree->by_process, thread->process_index, node);
	}
	vec_push(&node->threads, thread);
}

static int compare_threads(const void *left, const void *right)
{
	const struct thread *a = *(const struct thread *const *)left;
	const struct thread *b = *(const struct thread *const *)right;

	return ORDER(a->pid != a->tid, b->pid != b->tid) ?: ORDER(a->index, b->index);
}

static int compare_ages(const void *left, const void *right)
{
	const struct process_node *a = *(struct process_node *const *)left;
	const struct process_node *b = *(struct process_node *const *)right;

	return ORDER(a->threads.items[0]->process_index, b->threads.items[0]->process_index);
}

/* `passed` has, for each process left out of the tree, the node whose search went through it. */
static struct process_node *find_parent(struct process_tree *tree, struct process_node *node,
					struct intmap *passed)
{
	for (const struct thread *creator = creator_of_process(node->threads.items[0]); creator;
	     creator = creator_of_process(creator)) {
		struct process_node *parent = intmap_get(&tree->by_process, creator->process_index);
		const struct process_node *cousin = intmap_get(passed, creator->process_index);

		if (parent || cousin)
			return parent ?: cousin->parent;
		intmap_put(passed, creator->process_index, node);
	}
	return NULL;
}

void process_tree_finish(struct process_tree *tree)
{
	scoped(intmap_free) struct intmap passed = { 0 };
	VEC(struct process_node *) pending = { 0 };

	vec_sort(&tree->processes, compare_ages);
	vec_each(each, &tree->processes) {
		struct process_node *node = *each;

		vec_sort(&node->threads, compare_threads);
		node->parent = find_parent(tree, node, &passed);
		if (node->parent)
			vec_push(&node->parent->children, node);
	}
	for (size_t i = tree->processes.count; i--;)
		if (!tree->processes.items[i]->parent)
			vec_push(&pending, tree->processes.items[i]);
	for (uint32_t place = 0; pending.count; place++) {
		struct process_node *node = pending.items[--pending.count];

		node->place = place;
		node->depth = node->parent ? node->parent->depth + 1 : 0;
		tree->processes.items[place] = node;
		for (size_t i = node->children.count; i--;)
			vec_push(&pending, node->children.items[i]);
	}
	vec_free(&pending);
}

void process_tree_free(struct process_tree *tree)
{
	vec_each(node, &tree->processes) {
		vec_free(&(*node)->children);
		vec_free(&(*node)->threads);
		free(*node);
	}
	vec_free(&tree->processes);
	intmap_free(&tree->by_process);
}
