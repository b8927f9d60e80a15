#include "analysis/futexes/futex_uses.h"

#include "arch/abi_values.h"
#include "model/frame_name.h"
#include "model/own_frame.h"

enum {
	/* From the system call out to the lock's function, with the inlined calls between. */
	LOCK_DEPTH = 16,
	CONTENDED = 2,	      /* the word of a mutex that has waiters */
	RWLOCK_CONTENDED = 3, /* in glibc; a writer that waits for readers has CONTENDED */
};

struct futex_stack_facts {
	bool is_known;
	const struct futex_verdict *verdict; /* NULL if no rule matches */
	struct lock_caller caller;
	bool is_in_musl;
	enum futex_use releases;
};

/* Libraries other than the C library. The first rule that matches a function decides. */
static const struct {
	const char *patterns;
	struct futex_verdict verdict;
} rules[] = {
	{ "*std::sys*mutex*lock_contended* g_mutex_lock* g_bit_lock gomp_mutex_lock* "
	  "GOMP_critical_*start GOMP_atomic_start omp_set_*lock* srw_mutex_impl*::wait_and_lock* "
	  "__lock __lockfile",
	  { USE_MUTEX } },
	{ "*std::sys*rwlock*write_contended*", { USE_RWLOCK, .word_offset = 4 } },
	{ "*std::sys*rwlock*read_contended* ssux_lock_impl*::??_wait* "
	  "std::*__shared_mutex_base::lock*",
	  { USE_RWLOCK } },
	{ "ObjectMonitor::enter* ObjectMonitor::Enter* ObjectMonitor::Reenter*",
	  { USE_MONITOR, "[JVM monitor]" } },
	{ "*locks?ReentrantLock*[.:]lock*", { USE_MUTEX, "[ReentrantLock]" } },
	{ "*locks?ReentrantReadWriteLock*[.:]lock*", { USE_RWLOCK, "[ReentrantReadWriteLock]" } },
	{ "*parking_lot*RawMutex*::lock_slow*", { USE_MUTEX, "[parking_lot mutex]" } },
	{ "*parking_lot*RawRwLock*::lock_*slow*", { USE_RWLOCK, "[parking_lot rwlock]" } },
	{ "runtime.lock2", { USE_MUTEX, "[Go runtime lock]" } },
	{ "take_gil*", { USE_GIL, "[Python GIL]" } },
	{ "*std::sys*condvar* *std::sys*once* *std::*Condvar*::wait* *std::sys*Parker*::park* "
	  "std::thread::*park* *std::sync::mp?c::* *parking_lot*Condvar* std::__atomic_futex_* "
	  "std::*__atomic_wait* std::*__waiter* __cxa_guard_acquire g_cond_wait* g_once_* "
	  "gomp_*barrier_wait* gomp_sem_wait* gomp_thread_start GOMP_parallel_end GOMP_barrier* "
	  "runtime.notesleep* runtime.notetsleep* *WaitBarrier* folly::*Baton* folly::*LifoSem* "
	  "*pthread_cond_signal* *pthread_cond_broadcast* *pthread_once*",
	  { USE_NO_LOCK } },
	/* These only are no callers. */
	{ "*parking_lot* *lock_api::* *java?util?concurrent?locks* *jdk?internal?misc?Unsafe* "
	  "drop_gil* PyEval_*Thread g_mutex_unlock* srw_mutex_impl* ssux_lock_impl* "
	  "os::Platform* Parker::* Unsafe_*ark Mutex::*lock* Monitor::* MutexLocker* "
	  "ObjectMonitor::* "
	  "ObjectSynchronizer::* *Runtime*::*monitor* _complete_monitor_*",
	  { USE_UNKNOWN } },
};

static const struct futex_verdict *rule_of(struct futex_uses *uses, const struct frame *frame)
{
	vec_extend(&uses->frames, (size_t)frame->index + 1);

	uint8_t *known = &uses->frames.items[frame->index];

	if (!*known) {
		size_t i = frame->function ? 0 : ARRAY_SIZE(rules);

		while (i < ARRAY_SIZE(rules) &&
		       !name_matches_any(rules[i].patterns, frame->function))
			i++;
		*known = (uint8_t)(i + 1);
	}
	return *known <= ARRAY_SIZE(rules) ? &rules[*known - 1].verdict : NULL;
}

static const struct frame *find_caller(struct futex_uses *uses, const struct stack *stack)
{
	if (leading_rank(stack->frames, stack->depth) == RANK_PROGRAM)
		return frame_readable(stack_own_frame(stack));
	for (uint32_t i = 0; i < stack->depth; i++) {
		const struct frame *frame = stack->frames[i];

		/* Beyond a JIT's code lies only the runtime that started it. */
		if (frame->function ? frame_origin(frame) == ORIGIN_OWN && !rule_of(uses, frame)
				    : frame->binary && frame->binary->identity.kind == BINARY_JIT)
			return frame;
	}
	return stack_own_frame(stack);
}

/* musl has no unwind information, so a waiter's stack ends before it names anything. */
static enum futex_use use_released_in(const char *leaf)
{
	if (name_matches_any("*pthread_mutex_unlock", leaf))
		return USE_MUTEX;
	if (name_matches_any("*pthread_rwlock_unlock", leaf))
		return USE_RWLOCK;
	return name_matches_any("*_cond_signal *_cond_broadcast sem_post", leaf) ? USE_NO_LOCK
										 : USE_UNKNOWN;
}

static void learn(struct futex_uses *uses, const struct stack *stack,
		  struct futex_stack_facts *facts)
{
	scoped(outbuf_free) struct outbuf name = { 0 };
	const struct frame *leaf = stack->frames[0];

	facts->is_known = true;
	facts->is_in_musl = strstr(leaf->module, "-musl-") ||
			    name_matches_any("sccp __syscall_cp* __cp_*", leaf->function ?: "");
	facts->releases = use_released_in(leaf->function ?: "");
	for (uint32_t i = 0; i < MIN(stack->depth, LOCK_DEPTH) && !facts->verdict; i++) {
		const struct futex_verdict *verdict = rule_of(uses, stack->frames[i]);

		facts->verdict = verdict && verdict->use ? verdict : NULL;
	}
	facts->caller.frame = find_caller(uses, stack);
	out_frame_name(&name, facts->caller.frame);
	facts->caller.name = strpool_add(uses->clues.session->strings, outbuf_string(&name));
}

static const struct futex_stack_facts *facts_of(struct futex_uses *uses, const struct stack *stack)
{
	vec_extend(&uses->stacks, (size_t)stack->index + 1);

	struct futex_stack_facts *facts = &uses->stacks.items[stack->index];

	if (unlikely(!facts->is_known))
		learn(uses, stack, facts);
	return facts;
}

struct lock_caller futex_caller(struct futex_uses *uses, const struct stack *stack)
{
	return stack ? facts_of(uses, stack)->caller : (struct lock_caller){ 0 };
}

/* A robust mutex has its holder's tid there, and musl's others have EBUSY. */
static bool has_holder_and_waiters(uint32_t value)
{
	return value >> 30 == 2 && value << 2;
}

static struct futex_verdict judge_by_stack(struct futex_uses *uses, const uint64_t *arguments,
					   const struct stack *stack)
{
	const struct sleeper_clues *clues = stack_clues_of_sleeper(&uses->clues, stack);
	enum futex_kind kind =
		futex_kind_of(arguments, clues->library.futex_kind, clues->is_in_glibc);

	if (kind == FUTEX_KIND_MUTEX)
		return (struct futex_verdict){ USE_MUTEX };
	if (kind == FUTEX_KIND_RWLOCK)
		return (struct futex_verdict){ USE_RWLOCK, .has_word_pair = true };

	const struct futex_verdict *verdict = facts_of(uses, stack)->verdict;

	if (verdict)
		return *verdict;
	return (struct futex_verdict){ kind == FUTEX_KIND_OTHER ? USE_UNKNOWN : USE_NO_LOCK };
}

/* `may_be_libc`: no stack shows that other code made the call, which may mean anything by a 2. */
static struct futex_verdict judge_by_value(const uint64_t *arguments, bool may_be_libc,
					   struct futex_setting setting,
					   const struct futex_history *history)
{
	uint32_t value = (uint32_t)arguments[2];
	bool is_glibc_lock = may_be_libc && setting.has_glibc && !history->is_counter;

	/* A lock that is held is not zero. */
	if (!value || setting.awaits_sibling)
		return (struct futex_verdict){ USE_NO_LOCK };
	if (may_be_libc && has_holder_and_waiters(value))
		return (struct futex_verdict){ USE_MUTEX };
	if (is_glibc_lock && futex_operation(arguments) == LINUX_FUTEX_WAIT_BITSET &&
	    (value == RWLOCK_CONTENDED || history->verdict.use == USE_RWLOCK))
		return (struct futex_verdict){ USE_RWLOCK, .has_word_pair = true };
	return (struct futex_verdict){ is_glibc_lock && value == CONTENDED ? USE_MUTEX
									   : USE_UNKNOWN };
}

static struct futex_verdict judge(struct futex_uses *uses, const uint64_t *arguments,
				  const struct stack *stack, struct futex_setting setting,
				  struct futex_history *history)
{
	const struct symbol *variable = history->place.variable.symbol;

	if (futex_inherits_priority(arguments))
		return (struct futex_verdict){ USE_MUTEX };
	if (futex_operation(arguments) == LINUX_FUTEX_WAIT_REQUEUE_PI)
		return (struct futex_verdict){ USE_NO_LOCK };
	/* Its only futexes are the GIL's, and it has a name where take_gil() has none. */
	if (variable && !strcmp(variable->name, "_PyRuntime"))
		return (struct futex_verdict){ USE_GIL, "[Python GIL]" };
	if (!stack)
		return history->is_named_by_stack
			       ? history->verdict
			       : judge_by_value(arguments, true, setting, history);

	struct futex_verdict verdict = judge_by_stack(uses, arguments, stack);

	history->is_named_by_stack = true;
	if (verdict.use)
		return verdict;
	if (history->waker && facts_of(uses, history->waker)->releases)
		return (struct futex_verdict){ facts_of(uses, history->waker)->releases };
	return judge_by_value(arguments,
			      stack_clues_of_sleeper(&uses->clues, stack)->is_in_glibc ||
				      facts_of(uses, stack)->is_in_musl,
			      setting, history);
}

struct futex_verdict futex_judge(struct futex_uses *uses, const uint64_t *arguments,
				 const struct stack *stack, struct futex_setting setting,
				 struct futex_history *history)
{
	uint32_t value = (uint32_t)arguments[2];

	history->is_counter |= value != CONTENDED && value != RWLOCK_CONTENDED;

	struct futex_verdict verdict = judge(uses, arguments, stack, setting, history);

	/* It cannot know that it was the last to wait, so it leaves the word marked. */
	verdict.always_wakes_on_leave =
		verdict.use == USE_MUTEX && !verdict.nameless &&
		!futex_inherits_priority(arguments) &&
		(value == CONTENDED || (setting.has_glibc && !futex_is_private(arguments) &&
					has_holder_and_waiters(value)));
	history->verdict = verdict;
	return verdict;
}

void futex_uses_free(struct futex_uses *uses)
{
	stack_clues_free(&uses->clues);
	vec_free(&uses->stacks);
	vec_free(&uses->frames);
}
