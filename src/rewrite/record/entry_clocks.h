/*
 * The kernel reads a sample's time before it takes the stack, so a stack at a system call's entry
 * would count as part of the call. Each such event therefore has a clock: a second event on the
 * same tracepoint, which fires straight after it and holds little but a time. The entry is written
 * with that time, and the clock's sample is not written. The entries of --calls have clocks too.
 *
 * A stack at the exit would cost the call nothing either, but exit() and a call that is still
 * blocked have no exit, and exec and sigreturn return to another stack.
 */
#pragma once

#include "base/hash.h"
#include "base/outbuf.h"
#include "capture/ring.h"

/*
 * Marks the open entries that need a clock, and appends their clocks, to be opened next. `trailer`
 * has the fields that end the recording's side records.
 */
void entry_clocks_add(struct event_list *list, uint64_t trailer);
bool event_is_entry_clock(const struct live_event *event);
bool events_have_call_exits(const struct event_list *list);

struct entry_clocks {
	const struct event_list *list;
	const struct target *target;
	struct intmap events;		 /* the clocks and their entries, by id; empty if none */
	VEC(uint64_t) losses_taken_back; /* by CPU */
	struct outbuf merged;
};

void entry_clocks_init(struct entry_clocks *clocks, const struct event_list *list,
		       const struct target *target);
void entry_clocks_free(struct entry_clocks *clocks);
/*
 * What to write for these whole records of the ring; valid until the next call. The clocks' own
 * samples are taken from `*samples`, and those that were lost from the ring's count of losses.
 */
struct bytes entry_clocks_merge(struct entry_clocks *clocks, struct ring *ring,
				struct bytes records, uint64_t *samples);
