/*
 * A listing's rows and their call graphs, as lines that fold. No list of all the lines exists: each
 * is found from its neighbour, so even unfolding everything costs only what is on the screen.
 */
#pragma once

#include "analysis/profile/row_trees.h"
#include "view/browser/listing.h"

/* A row, or a run of calls under one. */
struct item {
	struct item *parent, *children;
	size_t child_count;
	const struct row *row;
	struct call_node *node; /* for a row, the root of its tree; NULL until it is loaded */
	uint64_t whole;		/* what is 100% for its node */
	uint32_t level;		/* 0 for a row */
	bool is_loaded, is_unfolded;
	bool unfolds_children; /* when they are loaded */
};

/* An item has a line for its first call and, when unfolded, one for each of the others. */
struct outline_line {
	struct item *item; /* NULL in an empty outline */
	uint32_t call;
};

struct outline {
	const struct listing *listing;
	struct call_forest *forest; /* NULL until something is unfolded */
	struct item root;	    /* its children are the rows */
	struct arena arena;
};

struct outline *outline_new(const struct listing *listing);
/* Before its listing. Takes NULL. */
void outline_free(struct outline *outline);

struct outline_line outline_row(struct outline *outline, size_t index);
/* Moves by up to so many lines, backwards if negative. Returns how far it got, likewise. */
int outline_move(struct outline *outline, struct outline_line *line, int distance);
struct outline_line outline_last(struct outline *outline);

/*
 * Unfolds what is unfolded in the outline of another listing with the same keys. Returns the line
 * that stands for `cursor` there, or else for the nearest of its callers; or an empty one.
 */
struct outline_line outline_copy_folds(struct outline *outline, struct outline *from,
				       struct outline_line cursor);

bool outline_can_fold(struct outline *outline, struct item *item);
/* Folds or unfolds an item and all that is under it. */
void item_unfold_all(struct item *item, bool is_unfolded);
/* The row that an item is, or is under. */
struct item *item_top(struct item *item);
/* The call on a line that is no row. */
const struct code_place *outline_place(struct outline *outline, struct outline_line line);
