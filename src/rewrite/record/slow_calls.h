/*
 * Finds the slow calls among a flight recorder's records, on the thread that writes its files.
 *
 * Records come in any order, and are paired in time order up to a moment before which all have
 * come. A slow call then waits here until a file has taken it. The window must keep all from
 * slow_calls_needed_since() on, which covers those and the calls that may yet prove slow. A call
 * that is under way is overdue at most once, and is slow again when it returns.
 */
#pragma once

#include "format/writer.h"
#include "rewrite/record/series_options.h"

struct slow_calls;

/* `description` has the recording's events. Free the result even if this fails. */
struct error *slow_calls_open(struct writer *description, uint64_t slower_than,
			      struct slow_calls **result);
/* Takes NULL. */
void slow_calls_free(struct slow_calls *calls);

void slow_calls_add(struct slow_calls *calls, struct bytes records);
/* All before `time` has been added. A slow call that has run for `patience` waits for no return. */
void slow_calls_settle(struct slow_calls *calls, uint64_t time, uint64_t patience);
/* The recording has ended at `time`. */
void slow_calls_finish(struct slow_calls *calls, uint64_t time);

bool slow_calls_want_file(const struct slow_calls *calls);
/* UINT64_MAX if nothing is needed. */
uint64_t slow_calls_needed_since(const struct slow_calls *calls);
/* Takes those that a file of the time from `start` to before `end` is for. */
struct slow_call_tally slow_calls_take(struct slow_calls *calls, uint64_t start, uint64_t end);
/* Of the slow calls that have ended in any way. */
uint64_t slow_calls_count(const struct slow_calls *calls);
/* Of all the calls that have returned, slow or not. */
struct slow_call_tally slow_calls_returned(const struct slow_calls *calls);
