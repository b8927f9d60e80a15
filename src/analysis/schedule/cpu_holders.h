/*
 * Who had each CPU, over its latest switches. A recording of some tasks shows another program only
 * where it takes a CPU from one of them, and not for how long; such a holder's name says so.
 */
#pragma once

#include "analysis/schedule/schedule.h"

struct cpu_holder {
	const char *name;	     /* interned */
	const struct thread *thread; /* NULL unless it is known to be one that was recorded */
};

struct cpu_holders {
	struct strpool *strings;
	bool sees_every_task;
	const char *idle, *not_recorded, *forgotten;
	VEC(struct cpu_history) cpus;
};

struct cpu_holders cpu_holders_new(const struct session *session);
void cpu_holders_add(struct cpu_holders *self, const struct cpu_switch *change);
/* Who had the CPU at `time`, which is in `wait`. Lowers `*until` to when that ended. */
struct cpu_holder cpu_holder_at(const struct cpu_holders *self, int32_t cpu,
				const struct stretch *wait, uint64_t time, uint64_t *until);
void cpu_holders_free(struct cpu_holders *self);
