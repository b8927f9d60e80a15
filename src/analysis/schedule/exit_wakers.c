#include "analysis/schedule/exit_wakers.h"

#include "base/bisect.h"
#include "base/text.h"

/* From an EXIT to the wake-up, for a small process that keeps its CPU. */
#define PROMPT_NS (2 * NS_PER_MS)
/* Likewise if it has to wait for one, which is not seen either. */
#define DELAYED_NS (100 * NS_PER_MS)
#define LATEST_TIMER_NS (10 * NS_PER_MS)

enum {
	MOST_CANDIDATES = 256,
	MOST_GENERATIONS = 64,
};

/* Which exits can end a wait. */
enum awaited {
	AWAITS_NO_EXIT,
	AWAITS_CHILD,
	AWAITS_JOIN,
	AWAITS_FUTEX, /* perhaps a join */
	AWAITS_CLOSE, /* of a pipe's other end, or of a locked file */
	AWAITS_EVENT, /* a signal, or one of several files */
	AWAITS_ANYTHING,
};

struct ended_sleep {
	struct stretch *sleep;
	enum awaited awaited;
	uint64_t earliest, latest; /* that its wake-up can have been */
	uint64_t woken; /* when it was last seen asleep, if it was looked at; or else `latest` */
	bool admits_siblings; /* and its parent, as no closer kin fits */
};

struct task_exit {
	struct last_moments last;
	bool ends_process;
	uint64_t reaped_by; /* when it had woken its parent, which it does last; or 0 */
	/* One exit can end several waits of a thread, but only one of a kind. */
	const struct thread *woke;
	uint8_t woke_from; /* a bit for each enum awaited */
};

struct thread_kin {
	const struct thread *creator;
	const struct thread *partner; /* the last thread of another process that woke it */
	uint64_t exit_time;
	uint64_t exec_time; /* its first */
	const char *exec_comm;
	/* How its earlier waits with no recorded waker ended: a bit for each enum awaited. */
	uint8_t ended_by_exit, ended_otherwise;
};

struct process_kin {
	const struct thread *creator;
	uint32_t threads, live_threads;
	uint64_t ran; /* by the threads that have exited */
};

static struct thread_kin *kin_of(const struct exit_wakers *self, const struct thread *thread)
{
	return &self->threads.items[thread->index];
}

static struct process_kin *process_of(const struct exit_wakers *self, const struct thread *thread)
{
	return &self->processes.items[thread->process_index];
}

static bool share_process(const struct thread *a, const struct thread *b)
{
	return a && b && a->process_index == b->process_index;
}

void exit_wakers_add_thread(struct exit_wakers *self, const struct thread *thread)
{
	vec_extend(&self->threads, (size_t)thread->index + 1);
	vec_extend(&self->processes, (size_t)thread->process_index + 1);
	process_of(self, thread)->threads++;
	process_of(self, thread)->live_threads++;
}

void exit_wakers_add_fork(struct exit_wakers *self, const struct thread *child,
			  const struct thread *creator)
{
	kin_of(self, child)->creator = creator;
	if (!share_process(child, creator) && child->pid == child->tid)
		process_of(self, child)->creator = creator;
}

/* A process frees its memory first, and that takes less time than filling it did. */
static uint64_t longest_exit(const struct exit_wakers *self, const struct task_exit *exit)
{
	return DELAYED_NS + (exit->ends_process ? process_of(self, exit->last.thread)->ran / 2 : 0);
}

void exit_wakers_add_exit(struct exit_wakers *self, const struct last_moments *last)
{
	struct thread_kin *kin = kin_of(self, last->thread);
	struct process_kin *process = process_of(self, last->thread);

	if (kin->exit_time)
		return;
	kin->exit_time = last->time;
	process->ran += last->ran;
	process->live_threads--;
	vec_push(&self->exits, (struct task_exit){ *last, .ends_process = !process->live_threads });
	self->longest_exit = MAX(self->longest_exit, longest_exit(self, &vec_last(&self->exits)));
}

void exit_wakers_add_exec(struct exit_wakers *self, const struct thread *thread, const char *comm,
			  uint64_t time)
{
	struct thread_kin *kin = kin_of(self, thread);

	if (!kin->exec_time) {
		kin->exec_time = time;
		kin->exec_comm = comm;
	}
}

void exit_wakers_revive(struct exit_wakers *self, const struct thread *leader)
{
	struct thread_kin *kin = kin_of(self, leader);

	process_of(self, leader)->live_threads += kin->exit_time != 0;
	kin->exit_time = 0;
}

void exit_wakers_add_wakeup(struct exit_wakers *self, const struct thread *woken,
			    const struct thread *waker)
{
	if (waker && !share_process(woken, waker))
		kin_of(self, woken)->partner = waker;
}

static bool is_in(const struct wait_reason *reason, const char *syscall_prefix)
{
	return reason->syscall && starts_with(reason->syscall, syscall_prefix);
}

static enum awaited awaited_by(const struct stretch *sleep)
{
	const struct wait_reason *reason = &sleep->reason;

	/* exec waits for the other threads to go. */
	if (is_in(reason, "execve") && sleep->state != STATE_ON_IO && reason->cause != CAUSE_DISK)
		return AWAITS_JOIN;
	if (reason->ending == ENDING_TIMED_OUT || sleep->state == STATE_ON_IO)
		return AWAITS_NO_EXIT;
	if (reason->futex_kind == FUTEX_KIND_JOIN)
		return AWAITS_JOIN;
	if (reason->cause == CAUSE_CHILD && !reason->is_poll)
		return AWAITS_CHILD;
	if (reason->ending == ENDING_INTERRUPTED || reason->is_poll)
		return AWAITS_EVENT;
	if (reason->futex_kind)
		return reason->futex_kind == FUTEX_KIND_OTHER ? AWAITS_FUTEX : AWAITS_NO_EXIT;
	switch (reason->cause) {
	case CAUSE_PIPE:
		return AWAITS_CLOSE;
	case CAUSE_NETWORK:
		return AWAITS_EVENT;
	case CAUSE_UNKNOWN:
		return reason->syscall ? AWAITS_EVENT : AWAITS_ANYTHING;
	case CAUSE_LOCK:
		return is_in(reason, "flock") || is_in(reason, "fcntl") ? AWAITS_CLOSE
									: AWAITS_NO_EXIT;
	default:
		return AWAITS_NO_EXIT;
	}
}

static bool descends_from(const struct exit_wakers *self, const struct thread *thread,
			  const struct thread *ancestor)
{
	for (unsigned i = 0; thread && i < MOST_GENERATIONS; i++) {
		thread = process_of(self, thread)->creator;
		if (share_process(thread, ancestor))
			return true;
	}
	return false;
}

static bool is_kin(const struct exit_wakers *self, const struct task_exit *exit,
		   const struct ended_sleep *ended)
{
	const struct stretch *sleep = ended->sleep;
	enum awaited awaited = ended->awaited;
	const struct thread *gone = exit->last.thread, *waiter = sleep->thread;
	const struct thread *parent = process_of(self, waiter)->creator;

	if (gone == waiter)
		return false;
	if (share_process(gone, waiter)) {
		/* Without wake-ups, any thread may have ended a wait that is not a join. */
		return awaited == AWAITS_JOIN ||
		       ((awaited == AWAITS_FUTEX || awaited == AWAITS_ANYTHING) &&
			(self->has_wakeups || kin_of(self, gone)->creator == waiter));
	}
	if (!exit->ends_process || awaited == AWAITS_JOIN || awaited == AWAITS_FUTEX)
		return false;
	/* Likewise, one of its own may have written what it waited for. */
	if (!self->has_wakeups && awaited != AWAITS_CHILD &&
	    process_of(self, waiter)->threads > 1 && sleep->reason.ending != ENDING_INTERRUPTED)
		return false;
	if (exit->last.parent_pid == waiter->pid ||
	    share_process(process_of(self, gone)->creator, waiter))
		return true;
	if (awaited == AWAITS_CHILD)
		return false;
	if (descends_from(self, gone, waiter) || share_process(kin_of(self, waiter)->partner, gone))
		return true;
	/* Files are handed down from the process that opened them. */
	return ended->admits_siblings && (share_process(gone, parent) ||
					  share_process(process_of(self, gone)->creator, parent));
}

/* Time limits are round. A timer is late by its slack, and by milliseconds in a virtual machine. */
static bool holds_time_limit(uint64_t shortest, uint64_t longest)
{
	uint64_t unit = longest < 100 * NS_PER_MS     ? 10 * NS_PER_MS
			: longest < 2 * NS_PER_SECOND ? 50 * NS_PER_MS
						      : NS_PER_SECOND;
	uint64_t limit = longest - longest % unit;

	return limit && limit + limit / 1000 + MIN(unit / 5, LATEST_TIMER_NS) >= shortest;
}

/* Whether a timer, or a thread that is not seen to, may well have ended it after the exit. */
static bool may_end_otherwise(const struct exit_wakers *self, const struct ended_sleep *ended,
			      const struct last_moments *gone)
{
	const struct stretch *sleep = ended->sleep;
	const struct wait_reason *reason = &sleep->reason;
	const struct thread_kin *kin = kin_of(self, sleep->thread);
	enum awaited awaited = ended->awaited;

	if (awaited == AWAITS_CHILD || awaited == AWAITS_JOIN ||
	    reason->ending == ENDING_INTERRUPTED)
		return false;
	if (awaited == AWAITS_ANYTHING || kin->ended_otherwise & 1U << awaited)
		return true;
	if (!self->has_wakeups && awaited != AWAITS_EVENT)
		return true;
	/* A socket or a terminal mostly leads out of the recording. */
	if (awaited == AWAITS_EVENT && !reason->is_poll)
		return !is_in(reason, "rt_sigsuspend") && !is_in(reason, "pause") &&
		       !share_process(kin->partner, gone->thread);
	if (awaited == AWAITS_CLOSE || reason->ending == ENDING_RETURNED)
		return false;
	if (reason->has_time_limit)
		return true;
	return !(kin->ended_by_exit & 1U << awaited) &&
	       holds_time_limit(MAX(ended->earliest, gone->time) - sleep->start,
				ended->latest - sleep->start);
}

static size_t count_exits_by(const struct exit_wakers *self, uint64_t time)
{
	return bisect(i, 0, self->exits.count, self->exits.items[i].last.time <= time);
}

static bool can_end(const struct exit_wakers *self, const struct task_exit *exit,
		    const struct ended_sleep *ended)
{
	const struct thread *gone = exit->last.thread;
	int32_t named = ended->sleep->reason.awaited_task;

	if (exit->woke == ended->sleep->thread && exit->woke_from & 1U << ended->awaited)
		return false;
	if (exit->reaped_by && exit->reaped_by + PROMPT_NS < ended->earliest)
		return false;
	if (named > 0 && named != (ended->awaited == AWAITS_JOIN ? gone->tid : gone->pid))
		return false;
	return is_kin(self, exit, ended);
}

/*
 * The last exit that fits in the sleep; or, as the wake-up's time is an estimate, the next after;
 * or one that was under way as the sleep began.
 */
static struct task_exit *find_exit(const struct exit_wakers *self, const struct ended_sleep *ended)
{
	const struct stretch *sleep = ended->sleep;
	size_t end = count_exits_by(self, sleep->end);
	struct task_exit *after = NULL;

	for (size_t i = end; i-- > end - MIN(end, MOST_CANDIDATES);) {
		struct task_exit *exit = &self->exits.items[i];
		uint64_t time = exit->last.time;

		if (time + self->longest_exit < ended->woken || (after && time < sleep->start))
			break;
		if (time + longest_exit(self, exit) < ended->woken || !can_end(self, exit, ended))
			continue;
		if (after && time + PROMPT_NS < ended->latest &&
		    after->last.time - ended->latest < ended->latest - time)
			break;
		if (time > ended->latest + PROMPT_NS && ended->awaited != AWAITS_CHILD &&
		    ended->awaited != AWAITS_JOIN && !self->has_wakeups)
			continue;
		/* A process is slow to go, but a thread wakes its joiner first of all. */
		if (time > ended->latest)
			after = exit;
		else if (time >= sleep->start || exit->ends_process ||
			 ended->awaited == AWAITS_JOIN)
			return exit;
	}
	return after;
}

/* Of an exit that find_exit() gave. */
static bool is_sure(const struct exit_wakers *self, const struct ended_sleep *ended,
		    const struct task_exit *exit)
{
	uint64_t time = exit->last.time;

	return (time + PROMPT_NS >= ended->latest && time <= ended->latest + PROMPT_NS) ||
	       !may_end_otherwise(self, ended, &exit->last);
}

/*
 * exit_group and exec wake the other threads to die. The one that called it is the only one that
 * was awake before all that.
 */
static struct task_exit *find_killer(const struct exit_wakers *self,
				     const struct ended_sleep *ended)
{
	const struct stretch *sleep = ended->sleep;
	uint64_t died = kin_of(self, sleep->thread)->exit_time;
	struct task_exit *killer = NULL;

	if (died < sleep->end || died - sleep->end > PROMPT_NS ||
	    process_of(self, sleep->thread)->live_threads)
		return NULL;

	size_t first = count_exits_by(self, ended->woken - MIN(ended->woken, PROMPT_NS));

	for (size_t i = first; i < MIN(self->exits.count, first + MOST_CANDIDATES); i++) {
		struct task_exit *exit = &self->exits.items[i];

		if (exit->last.time > ended->latest + PROMPT_NS)
			break;
		if (share_process(exit->last.thread, sleep->thread) &&
		    exit->last.awake_since < (killer ? killer->last.awake_since : ended->woken))
			killer = exit;
	}
	return killer;
}

/* vfork returns, and a pipe may close, during an exec: a little before its record, or after. */
static bool ends_at_exec(const struct exit_wakers *self, const struct ended_sleep *ended,
			 const struct thread *spawned)
{
	const struct stretch *sleep = ended->sleep;
	uint64_t time = spawned ? kin_of(self, spawned)->exec_time : 0;

	return sleep->reason.cause != CAUSE_TIMER && time > sleep->start &&
	       time + PROMPT_NS >= ended->woken && time <= sleep->end + PROMPT_NS;
}

static void give_to_exit(struct ended_sleep *ended, struct task_exit *exit)
{
	const struct thread *waiter = ended->sleep->thread;

	exit->woke_from = (exit->woke == waiter ? exit->woke_from : 0) | 1U << ended->awaited;
	exit->woke = waiter;
	if (ended->awaited == AWAITS_CHILD && is_in(&ended->sleep->reason, "wait"))
		exit->reaped_by = ended->latest;
	ended->sleep->waker.name = exit->last.comm;
	ended->sleep->waker.thread = exit->last.thread;
}

void exit_wakers_explain(struct exit_wakers *self, struct stretch *sleep,
			 const struct thread *spawned, uint64_t earliest, uint64_t latest)
{
	struct ended_sleep ended = { sleep, awaited_by(sleep), earliest, latest,
				     earliest > sleep->start ? earliest : latest };

	/* Little else ends these, so the time since the exit is rather a wait for a CPU. */
	if (ended.awaited == AWAITS_CHILD || ended.awaited == AWAITS_JOIN)
		ended.woken = MAX(earliest, latest - MIN(latest, NS_PER_SECOND));

	/* With wake-ups, a kill and an exec are seen for themselves. */
	bool infers_more = !self->has_wakeups && sleep->reason.ending != ENDING_TIMED_OUT;
	struct task_exit *killer = infers_more ? find_killer(self, &ended) : NULL;
	/* Threads that die together look like a join. */
	bool may_be_join = ended.awaited == AWAITS_FUTEX || ended.awaited == AWAITS_ANYTHING;
	struct task_exit *exit =
		ended.awaited && !(killer && may_be_join) ? find_exit(self, &ended) : NULL;

	if (!exit && ended.awaited == AWAITS_CLOSE) {
		ended.admits_siblings = true;
		exit = find_exit(self, &ended);
	}
	if (exit && is_sure(self, &ended, exit)) {
		kin_of(self, sleep->thread)->ended_by_exit |= 1U << ended.awaited;
		give_to_exit(&ended, exit);
		if (sleep->reason.cause == CAUSE_UNKNOWN || may_be_join)
			sleep->reason.cause = CAUSE_CHILD;
	} else if (killer) {
		give_to_exit(&ended, killer);
	} else if (infers_more && ends_at_exec(self, &ended, spawned)) {
		sleep->waker.name = kin_of(self, spawned)->exec_comm;
		sleep->waker.thread = spawned;
	} else {
		kin_of(self, sleep->thread)->ended_otherwise |= (unsigned)!exit << ended.awaited;
		return;
	}
	sleep->waker.stack = NULL;
	sleep->waker.time = earliest == latest ? latest : 0;
}

void exit_wakers_free(struct exit_wakers *self)
{
	vec_free(&self->exits);
	vec_free(&self->threads);
	vec_free(&self->processes);
}
