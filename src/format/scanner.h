/*
 * The first of the reader's two passes. It checks each record's framing and cuts the input into
 * runs: stretches that are already sorted, to be merged where they lie.
 */
#pragma once

#include "format/framing.h"
#include "format/recording.h"
#include "format/stream.h"

/* One file or pipe, and the records that its compressed records hold. */
struct record_source {
	struct stream plain, unpacked;
	bool is_unpacking;
	bool may_be_cut; /* so a partial record at the end is no damage */
	char *name;	 /* within a directory; or NULL */
};

struct scanner {
	struct header *header;
	struct event_index events;
	struct chunks chunks;
	struct framing framing;
	struct recording_totals *totals;
	const struct reporter *reporter;

	VEC(struct record_source) sources;
	size_t current;	       /* past the last one when all have ended */
	struct error *failure; /* what ended them, to be told after the records before it */
	bool in_preamble;      /* before the first sample, where records may add to the header */
	bool is_idle;

	VEC(struct run) runs;
	size_t taken; /* how many of them the merge has */
	uint64_t run_count;
	uint64_t unmerged_bytes;
	int copy_fd;		       /* of a pipe that was stored; or -1 */
	struct intmap deferred_chains; /* cookie to record, until that is delivered */
};

static inline bool scanner_has_ended(const struct scanner *scanner)
{
	return scanner->current >= scanner->sources.count;
}

/* Reads a little further. Unless `may_wait`, sets `is_idle` rather than wait for a pipe. */
void scanner_advance(struct scanner *scanner, bool may_wait);
/* Hands over the oldest run, if there is one. */
bool scanner_take(struct scanner *scanner, struct run *run);
/* Reads ahead to the record with a sample's user frames; NULL if it never comes. */
const uint8_t *scanner_find_chain(struct scanner *scanner, uint64_t cookie);
void scanner_free(struct scanner *scanner);
