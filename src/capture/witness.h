/*
 * Tells which events a new thread has inherited, which the kernel has no call for. A witness is an
 * event that only records switches, and has a number. A thread that inherited one gives itself away
 * the first time that it runs.
 */
#pragma once

#include "base/hash.h"
#include "capture/ring.h"

struct witnesses {
	struct target self; /* dwell, on each CPU, whose idle events hold the rings */
	struct event_list holders;
	ring_list rings;
	struct intmap numbers_by_id,
		numbers_by_tid; /* the latter has the highest that each showed */
	bool has_lost_records;
};

/* Close them even if this fails. */
struct error *witnesses_open(struct witnesses *witnesses);
void witnesses_close(struct witnesses *witnesses);
/* Puts a witness, whose `number` is above 0, on a thread. Freeing `witness` withdraws it. */
struct error *witness_place(struct witnesses *witnesses, struct target_thread thread, size_t number,
			    struct event_list *witness);
/* Takes in what has been recorded. */
void witnesses_listen(struct witnesses *witnesses);
/* The highest number that the thread has shown, or 0. */
size_t witnesses_number(const struct witnesses *witnesses, pid_t tid);
