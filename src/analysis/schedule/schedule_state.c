#include "analysis/schedule/schedule_state.h"

struct life *schedule_new_life(struct schedule *self, const struct thread *thread)
{
	struct life *life = arena_alloc(&self->arena, sizeof(*life));
	const struct life *holder = intmap_get(&self->by_pid, (uint32_t)thread->tid);

	*life = (struct life){ thread, .cpu = -1, .return_cpu = -1, .pid = thread->tid,
			       .stay = { .parent_tid = -1, .details.next.pid = -1 } };
	vec_extend(&self->by_thread, (size_t)thread->index + 1);
	self->by_thread.items[thread->index] = life;
	/* In a pid namespace, its tid may be what tracepoints call another. */
	if (!holder || holder->phase == LIFE_OVER || holder->thread->tid == thread->tid)
		intmap_put(&self->by_pid, (uint32_t)thread->tid, life);
	intmap_put(&self->by_tid, (uint32_t)thread->tid, life);
	exit_wakers_add_thread(&self->lives.output.exits, thread);
	return life;
}

void schedule_identify(struct schedule *self, struct life *life, int32_t pid)
{
	if (unlikely(pid != life->pid && pid > 0)) {
		if (intmap_get(&self->by_pid, (uint32_t)life->pid) == life)
			intmap_remove(&self->by_pid, (uint32_t)life->pid);
		life->pid = pid;
		intmap_put(&self->by_pid, (uint32_t)pid, life);
	}
}

void life_inherit_wakeup(struct life *life, const struct unidentified_thread *earlier)
{
	/* In a pid namespace, one that ended an earlier wait may have been left over. */
	if (earlier && !life->waker.name && earlier->waker.time >= life->since)
		life->waker = earlier->waker;
}

void schedule_catch_up(struct schedule *self, struct life *life)
{
	const struct unidentified_thread *earlier =
		intmap_remove(&self->unidentified, (uint32_t)life->pid);

	if (earlier && earlier->switched_in) {
		life_inherit_wakeup(life, earlier);
		life_switch_in(&self->lives, life, earlier->switched_in, earlier->cpu);
	}
}

struct unidentified_thread *schedule_unidentified(struct schedule *self, int32_t pid)
{
	struct unidentified_thread *earlier = intmap_get(&self->unidentified, (uint32_t)pid);

	if (!earlier) {
		earlier = arena_alloc(&self->arena, sizeof(*earlier));
		intmap_put(&self->unidentified, (uint32_t)pid, earlier);
	}
	return earlier;
}
