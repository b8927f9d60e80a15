#include "model/broken_chains.h"

#include "base/text.h"
#include "model/runtime_names.h"

enum {
	FEWEST_BROKEN = 20
};

void chain_counts_add_lone(struct chain_counts *counts, const struct frame *leaf)
{
	const struct binary *binary = leaf->binary;

	/* Every short program has the loader's chains, and these functions have no caller to miss.
	 */
	if (!binary || binary->identity.kind != BINARY_FILE ||
	    starts_with(binary->short_name, "ld-") ||
	    (leaf->function &&
	     (!strcmp(leaf->function, "main") || !strcmp(leaf->function, "_start"))))
		return;
	/* An exec has freed the stack, so no other way of recording would find the caller. */
	if (is_exec_function(leaf->function))
		return;
	counts->judged++;
	counts->broken++;
}

/* A program with frame pointers still has some broken chains, in libraries that have none. */
bool chain_counts_are_bad(const struct chain_counts *counts)
{
	return counts->broken >= FEWEST_BROKEN && counts->broken > counts->judged / 2;
}
