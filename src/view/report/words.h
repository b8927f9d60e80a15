/* How a report spells amounts, places and the values of sort keys. All of it is escaped. */
#pragma once

#include "view/report/options.h"

/* The shares, in percent, at which perf changes colour. */
#define RED_FROM 5.0
#define GREEN_ABOVE 0.5

/* "312.400 ms", "1.50 MiB", or a plain number. */
void out_weight(struct outbuf *out, uint64_t weight, enum weight_unit unit);
/* What a call graph shows beside a branch. */
void out_graph_value(struct outbuf *out, struct amount amount, uint64_t whole,
		     enum graph_value value, enum weight_unit unit);

/* Colours what was written since `start` as perf colours a share of this size. */
void colour_share(struct outbuf *out, size_t start, double percent);

/* A line of a call graph. `entry` says in which process a nameless place is meant. */
void out_call(struct outbuf *out, const struct code_place *place,
	      const struct profile_entry *entry);
/* A cell of a table, unpadded. */
void out_cell(struct outbuf *out, const struct sort_key *key, const struct key_value *cell,
	      const struct profile_entry *entry);
