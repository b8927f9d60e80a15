/*
 * Following a cause: from a row to one wait or call, and on to what ended it. Each step is a
 * function that has the keyboard until the user comes back from it.
 */
#pragma once

#include "analysis/longest_spans.h"
#include "view/browser/code_browser.h"
#include "view/browser/follow_data.h"

/* What every step shares. */
struct follower {
	const struct follow_data *data;
	struct code_host host;
	bool is_leaving; /* all the way, to the table */
};

/* Some of one thread's time. With no thread it is none. */
struct thread_time {
	const struct thread *thread;
	uint64_t start, end;
};

struct weighed_span {
	const struct weight *weight;
	struct kept_span span;
};

/* These two return NULL, or a message for the status. */

/* The longest spans of the row under the cursor, or of a call in its graph. */
const char *follow_row(struct follower *follower, struct browser_window *window);
/* All threads over time, with `marked` pointed out. */
const char *follow_timeline(struct follower *follower, struct thread_time marked);

/* A `struct weighed_span`, as the wait that holds it if there is one. */
void follow_span(struct follower *follower, const void *span);
/* A `struct trail_wait`: its stack, its waker, and that thread's own waits. */
void follow_wait(struct follower *follower, const void *wait);
/* A `struct thread_time`: what it went to. */
void follow_time(struct follower *follower, const void *time);

/* The wait that holds all of a span; or none. */
struct trail_wait wait_around(const struct follower *follower, const struct kept_span *span);
