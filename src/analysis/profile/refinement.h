/*
 * What is done to a profile's entries once the pass is over, and so costs nothing for a sample:
 * stacks are cut, and entries are set aside. Totals stay as they are.
 */
#pragma once

#include "analysis/profile/profile.h"

/* Adds to the options what a profile must keep for their refinement. */
void refinement_require(struct profile_options *options, const struct weight *weight);
/* Yields NULL if the options, after that, ask for nothing. */
struct error *refiner_new(struct session *session, const struct profile_options *options,
			  const struct weight *weight, struct refiner **refiner);
/* Takes NULL. */
void refiner_free(struct refiner *refiner);

void refiner_apply(struct refiner *refiner, struct tally *tally);
/* By --hide-unresolved and --symbol-filter. `caller` is as for tally_admits(). Takes NULL. */
bool refiner_admits_code(const struct refiner *refiner, const struct profile_entry *entry,
			 const struct frame *caller);
/* The innermost function that --parent matches; or NULL. */
const char *refiner_parent(struct refiner *refiner, const struct stack *stack);
