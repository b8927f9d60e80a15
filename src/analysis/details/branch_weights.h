/*
 * The weights of the branches that a processor keeps with each sample, newest first. Entries that
 * it had not filled yet, from 0 to 0, are no branches.
 */
#pragma once

#include "analysis/weight.h"

/* 1 for each branch. Its frame is the target, and its stack that and the source. */
extern const struct weight branches_weight;
/* Each sample's period, at a stack of the branches that led to it and then of its callers. */
extern const struct weight branch_history_weight;
/* The cycles from one branch's target to the next one's source. Its frame is the start. */
extern const struct weight block_cycles_weight;

enum {
	LABEL_BLOCK,
	LABEL_BLOCK_FILE,
};
