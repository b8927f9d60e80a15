/* The list that one filter option was given, and which of its items have matched so far. */
#pragma once

#include <stdatomic.h>

#include "base/arena.h"
#include "base/error.h"
#include "base/hash.h"
#include "base/outbuf.h"
#include "base/vec.h"

/* What tables put after the name of an inlined function. */
#define INLINED_MARK " (inlined)"

/* All zeros is an empty list. Once it is parsed, any thread may look things up. */
struct choices {
	VEC(struct list_item) items;
	struct hashset names;
	struct intmap stems;   /* the hash of what comes before each bracket of a name */
	struct intmap numbers; /* of a list of names, those that are addresses */
	struct arena arena;
};

/* An item of `text` may be file://PATH. A name may be spelled as a table shows it. */
struct error *choices_parse_names(struct choices *choices, const char *text);
struct error *choices_parse_numbers(struct choices *choices, const char *option, const char *text,
				    bool has_ranges);
void choices_free(struct choices *choices);

bool choices_match_name(const struct choices *choices, const char *name, size_t length);
/* Whether a name of the list may be this one with an addition in brackets. */
bool choices_may_extend(const struct choices *choices, const char *name);
bool choices_match_number(const struct choices *choices, uint64_t number);
/* Whether `number` is among the `reach` numbers that start at any of the list. */
bool choices_match_near(const struct choices *choices, uint64_t number, uint64_t reach);
/* "'a', 'b' and 2 more", or nothing if every item has matched. */
void out_unmatched_choices(struct outbuf *out, const struct choices *choices);

/* Reading first keeps the flag's cache line shared among the threads. */
static inline void set_flag(atomic_bool *flag)
{
	if (unlikely(!atomic_load_explicit(flag, memory_order_relaxed)))
		atomic_store_explicit(flag, true, memory_order_relaxed);
}
