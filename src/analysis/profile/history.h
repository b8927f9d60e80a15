/*
 * What earlier passes over a live recording folded, step by step, so that a pass need read only
 * what is new. It is for samples, each of which lies in one step. A pass folds as always; its
 * entries are then merged into the history's own, which replace them in the tallies, faded.
 *
 * The passes must have the same options, share their frames and strings, and end a whole number of
 * steps apart. The history has copies of all else, so a session may close. Each pass rewrites the
 * amounts in the tallies of those before it.
 */
#pragma once

#include "analysis/profile/profile.h"

/* Each holder releases it, and the last one frees it. That takes NULL. */
struct fold_history *history_new(void);
void history_release(struct fold_history *history);

/* Before a pass, which reads from `read_from` on. The steps that end by `start` are forgotten. */
void history_advance(struct fold_history *history, uint64_t start, uint64_t read_from);
/* False until a pass has filled it, and once so much is dead that it is time for a new one. */
bool history_can_go_on(const struct fold_history *history);

/* For profile.c, which then holds it. */
struct span_observer *history_observe(struct fading fading, size_t tally_count);
/* After the pass. */
void history_apply(struct fold_history *history, struct tally *tallies);
