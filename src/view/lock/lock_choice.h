/* Which waits `lock contention` counts: -Y, -L and -S, and the filters that all commands have. */
#pragma once

#include "analysis/locks/lock_waits.h"
#include "view/lock/contention.h"

struct lock_choice_item {
	char *text;
	uint64_t address; /* if the text is a number in hex; or 0 */
	bool has_matched;
};

typedef VEC(struct lock_choice_item) lock_choice_list;

/* An empty list admits everything. */
struct lock_choice {
	lock_choice_list types, locks, functions;
	const struct filter *filter;
};

/* Free it even if this fails. */
struct error *lock_choice_parse(struct lock_choice *choice,
				const struct contention_options *options);
bool lock_choice_admits(struct lock_choice *choice, const struct lock_wait *wait);
/* Warns of each lock and function that no wait had. */
void lock_choice_tell_misses(const struct lock_choice *choice, const struct reporter *reporter);
void lock_choice_free(struct lock_choice *choice);
