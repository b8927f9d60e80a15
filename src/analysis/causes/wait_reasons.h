/*
 * Finds the reason for each sleep, from the sleeper's stack, its system call and its waker. A
 * reason is right or unknown. The call's result is evidence too, and comes after the sleep has
 * ended, so the caller holds a sleep back while its call is open.
 */
#pragma once

#include "analysis/schedule/schedule.h"

struct wait_reasons;

struct wait_reasons *wait_reasons_new(struct session *session);
/* Takes NULL. */
void wait_reasons_free(struct wait_reasons *reasons);
/* As a consumer's. It also needs every tracepoint's samples, and the stacks of sleeps. */
bool wait_reasons_wants_record(struct wait_reasons *reasons, uint32_t type);

/* Each sample and record in order, ahead of its other uses. True if nothing more will be
 * learnt of its thread's held sleep. */
bool wait_reasons_follow(struct wait_reasons *reasons, const struct batch *batch,
			 const struct sample *sample);
/* Whether a sleep that has just ended lies in a call whose result is still to come. */
bool wait_reasons_await_result(struct wait_reasons *reasons, const struct stretch *sleep);
/*
 * Of a whole sleep with its stack as recorded, as it ends or, if it was held, before its
 * thread's next sleep does. `pid` is the
 * thread's as tracepoints give it.
 */
struct wait_reason wait_reasons_find(struct wait_reasons *reasons, const struct stretch *sleep,
				     int32_t pid);
