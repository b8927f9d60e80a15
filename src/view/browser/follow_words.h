/* How the steps of following a cause spell threads, times and waits. All of it is escaped. */
#pragma once

#include "view/browser/follow.h"

enum {
	DURATION_COLUMN = 10
};

/* Where times are counted from. */
uint64_t follower_origin(const struct follower *follower);
/* False for none, and for perf's totals of time off the CPU. */
bool has_place_in_time(struct thread_time time);

/* "worker 4242". `comm` may be NULL, for the thread's last name. */
void out_named_thread(struct outbuf *out, const struct thread *thread, const char *comm);
/* Padded on the left to `width`. */
void out_duration(struct outbuf *out, uint64_t duration, int width);
/* "1.250000 s", from the start of the recording. */
void out_moment(struct outbuf *out, const struct follower *follower, uint64_t time);
/* "asleep (pipe)" */
void out_state(struct outbuf *out, const struct activity *activity);
/* "asleep (pipe) in read on pipe:[7]", as far as that is known. */
void out_activity(struct outbuf *out, const struct activity *activity);
/* Likewise, with its waker early, where a narrow screen still shows it. */
void out_activity_and_waker(struct outbuf *out, const struct activity *activity);
