#include "rewrite/record/lock_watch.h"

#include <sys/utsname.h>

#include "capture/side_records.h"

struct watched_wait {
	struct target_thread thread;
	struct futex_wait futex; /* its address is 0 for a wait on anything else */
	uint32_t inner_holder;
	pid_t holder;
	struct awaited told;
};

void lock_watch_start(struct lock_watch *self, const struct recorded_events *events,
		      struct outbuf *records)
{
	struct utsname host;

	if (!events->options->off_cpu)
		return;
	uname(&host);
	self->events = events;
	self->records = records;
	self->snapshot.arch = arch_from_name(host.machine);
}

void lock_watch_free(struct lock_watch *self)
{
	intmap_each(slot, &self->waits)
		free(slot->value);
	intmap_free(&self->waits);
	inner_tids_free(&self->inner_tids);
	thread_snapshot_free(&self->snapshot);
}

static void tell(struct lock_watch *self, struct watched_wait *wait, struct awaited awaited,
		 uint64_t time)
{
	uint32_t pid = (uint32_t)wait->thread.pid, tid = (uint32_t)wait->thread.tid;
	const struct lock_head head = { { { PERF_RECORD_READ, MISC_LOCK | MISC_STATE },
					  pid,
					  tid,
					  .version = LOCK_VERSION,
					  .scope = STATE_OF_WAIT,
					  .flags = awaited.kind ? 0 : STATE_ENDED },
					awaited };

	side_record(self->records, &head, sizeof(head), NULL, recorded_sample_type(self->events),
		    &(struct trailer){ pid, tid, .time = time });
	wait->told = awaited;
}

static void set_holder(struct lock_watch *self, struct watched_wait *wait, uint32_t inner)
{
	if (inner == wait->inner_holder)
		return;
	wait->inner_holder = inner;
	wait->holder =
		inner ? inner_tids_find(&self->inner_tids, wait->thread, inner,
					wait->futex.is_private ? NULL : &self->events->target)
		      : 0;
}

static uint16_t holder_flags(const struct watched_wait *wait)
{
	struct task_status holder;

	/* In a container, a shared mutex may be held by a process that is not watched. */
	if (!wait->inner_holder || (!wait->holder && !wait->futex.is_private))
		return 0;
	if (!wait->holder || !task_read(wait->holder, &holder) || holder.has_exited)
		return AWAITED_HOLDER_IS_GONE;
	return wait->futex.is_private && holder.thread.pid != wait->thread.pid
		       ? AWAITED_HOLDER_IS_OUTSIDE
		       : 0;
}

static struct awaited read_awaited(struct lock_watch *self, struct watched_wait *wait)
{
	const struct futex_wait *futex = &wait->futex;
	struct awaited awaited = { futex->address,
				   .flags = futex->has_time_limit ? AWAITED_WITH_TIME_LIMIT : 0 };
	uint32_t inner = 0;

	/* One that was a mutex still is, even if it is caught changing hands. */
	awaited.kind = futex_read_holder(wait->thread.tid, futex, &inner) ?: wait->told.kind;
	if (awaited.kind) {
		set_holder(self, wait, inner);
		awaited.flags |= holder_flags(wait);
	} else if (futex_may_join(futex)) {
		set_holder(self, wait, futex->expected);
		if (wait->holder && futex_joins(futex, wait->holder) && !holder_flags(wait))
			awaited.kind = AWAITED_THREAD;
	}
	awaited.holder = (uint32_t)wait->holder;
	return awaited;
}

static void look_again(struct lock_watch *self, struct watched_wait *wait, bool must_tell)
{
	if (wait->told.kind == AWAITED_THREAD)
		return;

	uint64_t time = recorded_time_now(self->events);
	struct awaited awaited = read_awaited(self, wait);

	if (awaited.kind && (must_tell || memcmp(&awaited, &wait->told, sizeof(awaited)) != 0))
		tell(self, wait, awaited, time);
}

/* A cycle is sure only if each holder was read while it was itself blocked. */
static void confirm_holdings(struct lock_watch *self, uint32_t tid)
{
	intmap_each(slot, &self->waits) {
		struct watched_wait *other = slot->value;

		if (other->told.kind && other->told.holder == tid && slot->key != tid)
			look_again(self, other, true);
	}
}

void lock_watch_look(struct lock_watch *self, uint32_t pid, uint32_t tid)
{
	struct watched_wait *wait = intmap_get(&self->waits, tid);
	struct futex_wait futex;

	if (!wait) {
		if (!self->events || !thread_snapshot_take(&self->snapshot, (pid_t)tid))
			return;
		wait = xcalloc(1, sizeof(*wait));
		wait->thread = (struct target_thread){ (pid_t)pid, (pid_t)tid };
		if (futex_wait_of(&self->snapshot, &futex))
			wait->futex = futex;
		intmap_put(&self->waits, tid, wait);
	}

	bool was_told = wait->told.kind;

	if (wait->futex.address)
		look_again(self, wait, false);
	if (wait->told.kind && !was_told)
		confirm_holdings(self, tid);
}

void lock_watch_forget(struct lock_watch *self, uint32_t tid)
{
	autofree struct watched_wait *wait = intmap_remove(&self->waits, tid);

	if (wait && wait->told.kind)
		tell(self, wait, (struct awaited){ 0 }, recorded_time_now(self->events));
}
