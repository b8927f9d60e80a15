/* The records that tell what the kernel's rings had no room for. */
#pragma once

#include "base/outbuf.h"
#include "rewrite/record/events.h"

/*
 * Moves the records of a CPU's tracking ring to `out`. If it had filled, appends a record that says
 * when (see MISC_LOST_NAMES), and returns true. `spare` is as for ring_peek().
 */
bool take_tracking_records(const struct recorded_events *events, struct ring *ring, uint8_t *spare,
			   struct outbuf *out);

/*
 * For a ring of samples that may have filled. If it is in a loss, appends a LOST record that counts
 * nothing, where that began: the kernel's own comes too late to keep a thread that has moved to
 * another CPU from having its entry paired with a later call's exit.
 */
void tell_loss_start(const struct recorded_events *events, const struct ring *ring,
		     struct outbuf *out);

struct final_losses {
	uint64_t samples, switches, names;
};

/* After the last round: appends each event's total, and the losses that no record has told of. */
struct final_losses tell_final_losses(const struct recorded_events *events, struct outbuf *out);
