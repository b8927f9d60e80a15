#include "analysis/futexes/futex_source.h"
#include "arch/abi_values.h"

enum {
	RWLOCK_WORDS_OFFSET = 8 /* in glibc's pthread_rwlock_t */
};

struct futex_sleeper {
	struct futex_sleep sleep;
	struct futex_thread *thread;   /* NULL once its call has ended */
	uint64_t requeued;	       /* when it was moved to a mutex; or 0 */
	struct futex_attempt *attempt; /* that it is a part of; or NULL */
	size_t part;
};

void futex_calls_init(struct futex_calls *calls, struct session *session, struct lock_sink *sink)
{
	static const char *const types[FUTEX_USE_COUNT] = {
		[USE_UNKNOWN] = UNKNOWN_FUTEX_TYPE,
		[USE_MUTEX] = "futex:mutex",
		[USE_RWLOCK] = "futex:rwlock",
		[USE_MONITOR] = "futex:monitor",
		[USE_GIL] = "futex:gil",
	};

	*calls = (struct futex_calls){ sink, .uses = { { session } },
				       .names = { session->strings } };
	for (size_t i = 0; i < FUTEX_USE_COUNT; i++)
		calls->types[i] = types[i] ? strpool_add(session->strings, types[i]) : NULL;
	for (enum futex_ending ending = 0; ending < FUTEX_ENDING_COUNT; ending++)
		calls->endings[ending] = strpool_add(session->strings, futex_ending_name(ending));
}

struct futex_thread *futex_thread_of(struct futex_calls *calls, const struct thread *thread)
{
	vec_extend(&calls->threads, (size_t)thread->index + 1);

	struct futex_thread **known = &calls->threads.items[thread->index];

	if (unlikely(!*known))
		*known = arena_alloc(&calls->arena, sizeof(**known));
	return *known;
}

static bool is_word(const void *word, const void *key)
{
	return futex_keys_equal(((const struct futex_word *)word)->key,
				*(const struct futex_key *)key);
}

static struct futex_word *word_at(struct futex_calls *calls, const struct sample *sample,
				  uint64_t address, bool is_private)
{
	struct futex_key key =
		futex_key_of(&calls->spaces, &calls->names, sample, address, &is_private);
	uint64_t hash = futex_key_hash(key);
	struct futex_word *word = hashset_find(&calls->words, hash, is_word, &key);

	if (unlikely(!word)) {
		word = arena_alloc(&calls->arena, sizeof(*word));
		word->key = key;
		word->history.place = lock_place_of(&calls->names, sample, address, is_private);
		hashset_add(&calls->words, hash, word);
	}
	return word;
}

static void yield_if_complete(struct futex_calls *calls, struct futex_attempt *attempt)
{
	if (!attempt->is_closed || attempt->unsettled)
		return;
	futex_attempt_yield(attempt, &calls->uses, calls->endings, calls->sink, calls->resolver);
	futex_attempt_free(attempt);
}

void futex_calls_close(struct futex_calls *calls, struct futex_thread *thread)
{
	if (!thread->attempt)
		return;
	thread->attempt->is_closed = true;
	yield_if_complete(calls, thread->attempt);
	thread->attempt = NULL;
}

static void settle_sleeper(struct futex_calls *calls, struct futex_sleeper *sleeper)
{
	struct futex_attempt *attempt = sleeper->attempt;

	if (attempt) {
		attempt->parts.items[sleeper->part].releaser = sleeper->sleep.releaser;
		attempt->unsettled--;
		yield_if_complete(calls, attempt);
	}
	free(sleeper);
}

static void settle_word(struct futex_calls *calls, struct futex_word *word)
{
	for (struct futex_sleep *sleep; (sleep = futex_queue_settle(&word->queue, calls->doubted));)
		settle_sleeper(calls, container_of(sleep, struct futex_sleeper, sleep));
}

static bool requeues(uint32_t operation)
{
	return operation == LINUX_FUTEX_REQUEUE || operation == LINUX_FUTEX_CMP_REQUEUE ||
	       operation == LINUX_FUTEX_CMP_REQUEUE_PI;
}

static bool wakes(uint32_t operation)
{
	return operation == LINUX_FUTEX_WAKE || operation == LINUX_FUTEX_WAKE_BITSET ||
	       operation == LINUX_FUTEX_WAKE_OP || operation == LINUX_FUTEX_UNLOCK_PI ||
	       requeues(operation);
}

void futex_calls_enter(struct futex_calls *calls, struct futex_thread *thread,
		       const struct sample *sample)
{
	const uint64_t *arguments = thread->arguments;
	uint32_t operation = futex_operation(arguments);
	bool is_private = futex_is_private(arguments);

	if (!futex_waits(arguments) && !wakes(operation))
		return;
	thread->moment = ++calls->moment;
	thread->word = word_at(calls, sample, arguments[0], is_private);
	thread->role = wakes(operation) ? IN_FUTEX_WAKE : IN_FUTEX_WAIT;
	if (thread->role == IN_FUTEX_WAIT) {
		thread->sleeper = xmalloc(sizeof(*thread->sleeper));
		*thread->sleeper = (struct futex_sleeper){
			{ thread->moment, .is_handed_over = futex_inherits_priority(arguments) },
			thread
		};
		futex_queue_add(&thread->word->queue, &thread->sleeper->sleep);
		return;
	}
	thread->wakeups = 0;
	thread->word->history.waker = thread->stack ?: thread->word->history.waker;
	thread->requeue_target =
		requeues(operation) ? word_at(calls, sample, arguments[4], is_private) : NULL;
	futex_queue_begin_wake(&thread->word->queue, sample->thread, thread->moment);
	if (thread->attempt && thread->attempt->retry != RETRY_SURELY)
		futex_calls_close(calls, thread);
}

void futex_calls_wake_up(struct futex_thread *waker, struct futex_thread *woken,
			 const struct sample *sample)
{
	if (woken) {
		if (woken->role != IN_FUTEX_WAIT || woken->word != waker->word ||
		    !woken->sleeper->sleep.is_queued)
			return;
		woken->sleeper->sleep.releaser =
			(struct futex_releaser){ sample->thread, sample->comm, waker->stack };
		futex_queue_remove(&woken->word->queue, &woken->sleeper->sleep);
	}
	waker->wakeups++;
}

/* From then on they wait for a mutex. Those that were woken instead return at once. */
static void requeue(struct futex_calls *calls, const struct futex_thread *mover,
		    const struct syscall_call *call, uint64_t count)
{
	struct futex_word *source = mover->word, *target = mover->requeue_target;
	bool inherits = futex_operation(mover->arguments) == LINUX_FUTEX_CMP_REQUEUE_PI;

	for (struct futex_sleep *sleep = source->queue.first, *next; sleep && count; sleep = next) {
		struct futex_sleeper *sleeper = container_of(sleep, struct futex_sleeper, sleep);

		next = sleep->next;
		count--;
		if (!sleeper->thread || source == target)
			continue;
		futex_queue_remove(&source->queue, sleep);
		sleep->start = mover->moment;
		sleep->is_handed_over = inherits;
		sleeper->requeued = call->start;
		sleeper->thread->word = target;
		futex_queue_add(&target->queue, sleep);
	}
	if (!inherits && (uint32_t)mover->arguments[2] > mover->wakeups) {
		futex_queue_begin_wake(&target->queue, call->thread, mover->moment);
		futex_queue_end_wake(
			&target->queue, call->thread,
			(struct futex_releaser){ call->thread, call->comm, mover->stack },
			(uint32_t)mover->arguments[2] - mover->wakeups, calls->moment);
	}
}

static void leave_wake(struct futex_calls *calls, struct futex_thread *thread,
		       const struct syscall_call *call)
{
	uint32_t operation = futex_operation(thread->arguments);
	struct futex_releaser releaser = { call->thread, call->comm, thread->stack };
	uint64_t woken = call->error ? 0 : (uint64_t)call->result;

	if (call->outcome != SYSCALL_PAIRED) {
		releaser = (struct futex_releaser){ 0 };
		woken = thread->wakeups + 1;
	} else if (operation == LINUX_FUTEX_UNLOCK_PI) {
		woken = !call->error;
	}
	/* The result of FUTEX_WAKE_OP counts the sleepers of a second word too. */
	if (call->outcome != SYSCALL_PAIRED || operation == LINUX_FUTEX_WAKE_OP)
		calls->doubted = calls->moment;
	woken -= MIN(woken, thread->wakeups);
	if (thread->requeue_target && woken && call->outcome == SYSCALL_PAIRED)
		requeue(calls, thread, call, woken);
	futex_queue_end_wake(&thread->word->queue, call->thread, releaser, woken, calls->moment);
}

static struct futex_verdict judge(struct futex_calls *calls, const struct futex_thread *thread,
				  const struct syscall_call *call)
{
	struct futex_setting setting = {
		futex_spaces_have_glibc(&calls->spaces, call->thread),
		futex_spaces_are_siblings(&calls->spaces, call->thread,
					  futex_joined_tid(thread->arguments)),
	};

	if (thread->sleeper->requeued)
		return (struct futex_verdict){ USE_MUTEX };
	return futex_judge(&calls->uses, thread->arguments, thread->stack, setting,
			   &thread->word->history);
}

static void name_lock(struct futex_calls *calls, struct futex_word *word,
		      const struct futex_verdict *verdict, struct futex_attempt *attempt)
{
	struct lock_place place = word->history.place;
	uint64_t offset = verdict->word_offset;

	if (verdict->has_word_pair)
		offset = place.variable.symbol && place.variable.offset < RWLOCK_WORDS_OFFSET
				 ? place.variable.offset
				 : RWLOCK_WORDS_OFFSET + place.address % RWLOCK_WORDS_OFFSET;
	place.address -= offset;
	place.variable.offset -= MIN(offset, place.variable.offset);
	if (!word->name || word->named_as != verdict->use)
		word->name = verdict->nameless
				     ? strpool_add(calls->names.strings, verdict->nameless)
				     : lock_name(&calls->names, place, FUTEX_KIND_MUTEX);
	word->named_as = verdict->use;
	attempt->wait.name = word->name;
	attempt->wait.type = calls->types[verdict->use];
	attempt->wait.pid = place.pid;
	attempt->wait.address = verdict->nameless ? 0 : place.address;
	attempt->wait.identity = futex_key_hash((struct futex_key){
		word->key.space, verdict->nameless ? 0 : word->key.offset - offset });
}

static void add_to_attempt(struct futex_calls *calls, struct futex_thread *thread,
			   const struct syscall_call *call, const struct futex_verdict *verdict)
{
	struct futex_sleeper *sleeper = thread->sleeper;
	uint64_t start = MAX(call->start, sleeper->requeued);
	struct futex_attempt next = { {
		.space = LOCK_IN_PROGRAM,
		.thread = call->thread,
		.comm = call->comm,
		.cpu = call->cpu,
		.start_unobserved = thread->start_unobserved && !sleeper->requeued,
		.stack = thread->stack,
	} };

	name_lock(calls, thread->word, verdict, &next);
	if (thread->attempt && !futex_attempt_continues(thread->attempt, &next))
		futex_calls_close(calls, thread);
	thread->attempt = thread->attempt ?: xmemdup(&next, sizeof(next));

	struct futex_attempt *attempt = thread->attempt;

	attempt->wait.stack = attempt->wait.stack ?: thread->stack;
	if (futex_attempt_add(attempt, call, start, verdict)) {
		sleeper->attempt = attempt;
		sleeper->part = attempt->parts.count - 1;
	}
	if (!attempt->retry)
		futex_calls_close(calls, thread);
}

static void leave_wait(struct futex_calls *calls, struct futex_thread *thread,
		       const struct syscall_call *call)
{
	struct futex_sleeper *sleeper = thread->sleeper;
	struct futex_verdict verdict = judge(calls, thread, call);

	if (verdict.use != USE_NO_LOCK && syscall_has_length(call)) {
		add_to_attempt(calls, thread, call, &verdict);
	} else {
		calls->sink->unpaired[WAIT_ACROSS_LOSS] += verdict.use != USE_NO_LOCK;
		futex_calls_close(calls, thread);
	}
	if (call->outcome != SYSCALL_PAIRED)
		calls->doubted = calls->moment;
	thread->sleeper = NULL;
	sleeper->thread = NULL;
	sleeper->sleep.end = calls->moment;
	if (call->outcome == SYSCALL_PAIRED && !call->error && sleeper->sleep.is_queued) {
		futex_queue_return(&thread->word->queue, &sleeper->sleep);
	} else {
		futex_queue_remove(&thread->word->queue, &sleeper->sleep);
		settle_sleeper(calls, sleeper);
	}
}

void futex_calls_leave(struct futex_calls *calls, struct futex_thread *thread,
		       const struct syscall_call *call)
{
	calls->moment++;
	(thread->role == IN_FUTEX_WAIT ? leave_wait : leave_wake)(calls, thread, call);
	thread->role = IN_NO_FUTEX;
	thread->may_restart = call->error == LINUX_ERESTART_RESTARTBLOCK;
	settle_word(calls, thread->word);
}

/* Something is left only if the pass did not finish. */
static void drop_unsettled(struct futex_word *word)
{
	for (struct futex_sleep *sleep = word->queue.first, *next; sleep; sleep = next) {
		struct futex_sleeper *sleeper = container_of(sleep, struct futex_sleeper, sleep);
		struct futex_attempt *attempt = sleeper->attempt;

		next = sleep->next;
		if (attempt && !--attempt->unsettled && attempt->is_closed)
			futex_attempt_free(attempt);
		if (!sleeper->thread)
			free(sleeper);
	}
	futex_queue_free(&word->queue);
}

void futex_calls_free(struct futex_calls *calls)
{
	hashset_each(slot, &calls->words)
		drop_unsettled(slot->value);
	vec_each(thread, &calls->threads) {
		if (*thread && (*thread)->attempt)
			futex_attempt_free((*thread)->attempt);
		if (*thread)
			free((*thread)->sleeper);
	}
	vec_free(&calls->threads);
	hashset_free(&calls->words);
	futex_uses_free(&calls->uses);
	futex_spaces_free(&calls->spaces);
	lock_names_free(&calls->names);
	arena_free(&calls->arena);
}
