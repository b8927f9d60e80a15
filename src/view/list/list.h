/*
 * What `list` prints: this machine's events and dwell's metrics, as rows, bare names or JSON. An
 * event is looked up only if a filter or the output needs its PMU or its encoding.
 */
#pragma once

#include "base/outbuf.h"
#include "base/reporter.h"

struct list_options {
	char *const *words; /* kinds, parts of names and globs; ended by NULL */
	const char *pmu;    /* only its events; or NULL */
	bool names_only, json;
	bool describes, describes_at_length;
	bool shows_details; /* an event's encoding, and a metric's formula */
};

void list_print(const struct list_options *options, const struct reporter *reporter,
		struct outbuf *out);
