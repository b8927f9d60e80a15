/*
 * Reads a recording's records into a pairing: the samples of timed functions, forks, exits, execs,
 * losses and pauses, and the stacks of other samples, which show whether a call is still under way.
 * The events are those of format/call_events.h, or a probe `F` beside a return probe `F__return`.
 */
#pragma once

#include "analysis/calls/call_pairing.h"
#include "format/header.h"
#include "format/record.h"

struct call_steps;

/* The header must outlive it. */
struct call_steps *call_steps_open(const struct header *header);
void call_steps_free(struct call_steps *steps);

/* A step's `function` is a place in this list. The names are the header's. */
const string_list *call_steps_functions(const struct call_steps *steps);
/* Whether its samples are steps, and whether they start calls. */
bool call_steps_wants(const struct call_steps *steps, const struct event *event);
bool call_steps_starts(const struct call_steps *steps, const struct event *event);
/* Of a step's sample; 0 if it has none. */
uint64_t call_steps_return_address(const struct call_steps *steps, const struct record *sample);
/* The place in a sample's call chain of its first user frame, or the chain's length. */
size_t chain_user_leaf(struct words chain);

/* Takes any record, in time order. `tags` are a step's, or NULL. */
void call_steps_feed_tagged(struct call_steps *steps, struct call_pairing *pairing,
			    const struct record *record, const void *const tags[3]);

static inline void call_steps_feed(struct call_steps *steps, struct call_pairing *pairing,
				   const struct record *record)
{
	call_steps_feed_tagged(steps, pairing, record, NULL);
}

/* When observation ended, given the recording's last time: earlier if it ends in a pause. */
uint64_t call_steps_end(const struct call_steps *steps, uint64_t last_time);
