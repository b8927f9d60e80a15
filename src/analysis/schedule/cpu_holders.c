#include "analysis/schedule/cpu_holders.h"

#include <stdio.h>

#include "analysis/recording_scope.h"
#include "base/bisect.h"

enum {
	FEWEST_KEPT = 1 << 16 /* of each CPU's tenures */
};

/* It lasts until the next. */
struct tenure {
	uint64_t since;
	struct cpu_holder holder;
	bool is_only_first; /* unrecorded tasks may have followed it */
};

struct cpu_history {
	VEC(struct tenure) tenures;
	bool has_forgotten;
};

struct cpu_holders cpu_holders_new(const struct session *session)
{
	return (struct cpu_holders){ session->strings, !scope_leaves_out_tasks(session->header),
				     .idle = strpool_add(session->strings, "[idle]"),
				     .not_recorded =
					     strpool_add(session->strings, "[not recorded]"),
				     .forgotten = strpool_add(session->strings, "[too long ago]") };
}

static void add_tenure(struct cpu_history *history, struct tenure tenure)
{
	if (history->tenures.count == (size_t)2 * FEWEST_KEPT) {
		memcpy(history->tenures.items, history->tenures.items + FEWEST_KEPT,
		       FEWEST_KEPT * sizeof(tenure));
		history->tenures.count = FEWEST_KEPT;
		history->has_forgotten = true;
	}
	if (history->tenures.count)
		tenure.since = MAX(tenure.since, vec_last(&history->tenures).since);
	vec_push(&history->tenures, tenure);
}

static struct tenure next_tenure(const struct cpu_holders *self, const struct cpu_switch *change)
{
	const struct named_task *next = &change->details.next;
	char name[sizeof(next->comm) + sizeof(" [or later tasks]")];

	/* What exits keeps its CPU for a while. */
	if (next->pid < 0 && change->details.state == 'X' && self->sees_every_task)
		return (struct tenure){ change->time, { change->comm, change->thread } };
	if (!next->pid && self->sees_every_task)
		return (struct tenure){ change->time, { self->idle } };
	if (next->pid <= 0 || (!*next->comm && !next->thread))
		return (struct tenure){ change->time, { self->not_recorded } };
	if (next->thread || self->sees_every_task)
		return (struct tenure){ change->time,
					{ strpool_add(self->strings, next->comm), next->thread } };
	snprintf(name, sizeof(name), "%s [or later tasks]", next->comm);
	return (struct tenure){ change->time, { strpool_add(self->strings, name) }, true };
}

void cpu_holders_add(struct cpu_holders *self, const struct cpu_switch *change)
{
	if ((uint32_t)change->cpu >= MOST_SCHEDULED_CPUS)
		return;
	vec_extend(&self->cpus, (size_t)change->cpu + 1);

	struct cpu_history *history = &self->cpus.items[change->cpu];
	struct cpu_holder leaver = { change->comm, change->thread };

	/* Its name may have changed while it ran. */
	if (leaver.thread && history->tenures.count &&
	    vec_last(&history->tenures).holder.thread == leaver.thread)
		vec_last(&history->tenures).holder = leaver;
	else if (leaver.thread)
		add_tenure(history, (struct tenure){ change->since, leaver });
	if (change->kind != SWITCH_NOT_SEEN)
		add_tenure(history, next_tenure(self, change));
}

static size_t count_begun_by(const struct cpu_history *history, uint64_t time)
{
	return bisect(i, 0, history->tenures.count, history->tenures.items[i].since <= time);
}

struct cpu_holder cpu_holder_at(const struct cpu_holders *self, int32_t cpu,
				const struct stretch *wait, uint64_t time, uint64_t *until)
{
	if (cpu < 0 || (size_t)cpu >= self->cpus.count)
		return (struct cpu_holder){ self->not_recorded };

	const struct cpu_history *history = &self->cpus.items[cpu];
	const struct tenure *tenures = history->tenures.items;
	size_t count = count_begun_by(history, time);

	if (count < history->tenures.count)
		*until = MIN(*until, tenures[count].since);
	/* While the CPU is being handed to the waiter, it counts as the last holder's. */
	if (count > 1 && tenures[count - 1].holder.thread == wait->thread)
		count--;
	if (!count)
		return (struct cpu_holder){ history->has_forgotten ? self->forgotten
								   : self->not_recorded };

	const struct tenure *tenure = &tenures[count - 1];

	if (tenure->holder.thread == wait->thread ||
	    (tenure->is_only_first && tenure->since < wait->start))
		return (struct cpu_holder){ self->not_recorded };
	return tenure->holder;
}

void cpu_holders_free(struct cpu_holders *self)
{
	vec_each(history, &self->cpus)
		vec_free(&history->tenures);
	vec_free(&self->cpus);
}
