/* Every event that can be named on this machine, for listing them and for suggesting one. */
#pragma once

#include "base/error.h"
#include "base/vec.h"

enum event_kind {
	KIND_HARDWARE,
	KIND_SOFTWARE,
	KIND_TOOL,
	KIND_CACHE,
	KIND_PMU,
	KIND_VENDOR,
	KIND_TRACEPOINT,
	KIND_COUNT,
};

struct known_event {
	char *name;
	const char *alias; /* or NULL */
};

typedef VEC(struct known_event) inventory;

/* Appends the events of a kind. Generic ones are there even if the machine cannot count them. */
struct error *inventory_add(inventory *events, enum event_kind kind);
void inventory_free(inventory *events);
/* The known name that a mistyped one is nearest to, for the caller to free; or NULL. */
char *inventory_suggest(const char *mistyped);
