#include "pipeline/scheduler.h"

#include <sched.h>

#include "base/threads.h"
#include "model/resolver_setup.h"

/* A stage is usually free again within microseconds, and sleeping costs more than that. */
enum {
	YIELDS_BEFORE_SLEEP = 200,
	MOST_PARKED_SAMPLES = 1 << 15,
};

struct batch_slot {
	struct batch batch;
	struct raw_batch raw;
	struct outbuf *outputs; /* one for each consumer */
	struct error *error;
	uint64_t bytes_read;
	enum {
		SLOT_IN_WORK,
		SLOT_READY,
		SLOT_BEING_CONSUMED,
		SLOT_DONE
	} stage;
	const struct thread *concurrent_thread; /* its batch's, if that may pass others */
	struct batch_slot *next;		/* in the queue, or among the free */
};

struct scheduler {
	const struct session *session;
	struct batch_reader *reader;
	struct resolver *const *resolvers;
	struct consumer *const *consumers;
	size_t consumer_count;
	bool consumes_on_caller;

	pthread_mutex_t lock; /* guards the rest */
	pthread_cond_t changed;
	atomic_uint_fast64_t changes;
	struct batch_slot *oldest, *newest, *free;
	unsigned queued;
	bool is_reading, has_read_all;
	bool must_drain; /* the next read may block, so show what has been read first */
	bool has_consumed;
	uint64_t consumed_mark;
	bool is_over; /* something failed, or a consumer has enough */
	struct error *error;
};

/* A batch of sums, which needs nothing of the recording's bytes, and waits for the kernel's names.
 */
struct parked_batch {
	uint64_t number;
	size_t count;
};

struct worker {
	struct scheduler *scheduler;
	unsigned index;
	pthread_t thread;
	VEC(struct parked_batch) parked;
	sample_list parked_samples;
};

static void announce(struct scheduler *scheduler)
{
	atomic_fetch_add_explicit(&scheduler->changes, 1, memory_order_relaxed);
	pthread_cond_broadcast(&scheduler->changed);
}

static void await_change(struct scheduler *scheduler)
{
	uint64_t seen = scheduler->changes;

	pthread_mutex_unlock(&scheduler->lock);
	for (int i = 0; i < YIELDS_BEFORE_SLEEP && scheduler->changes == seen; i++) {
		if (recording_lend_a_hand(scheduler->reader->recording))
			i = 0;
		else
			sched_yield();
	}
	pthread_mutex_lock(&scheduler->lock);
	while (scheduler->changes == seen)
		pthread_cond_wait(&scheduler->changed, &scheduler->lock);
}

static void hand_to(const struct worker *worker, struct batch *batch)
{
	batch->worker = worker->index;
	batch->resolver = worker->scheduler->resolvers[worker->index];
}

static struct error *name_and_work(const struct worker *worker, struct batch *batch,
				   struct outbuf *outputs)
{
	const struct scheduler *scheduler = worker->scheduler;
	const struct demand *demand = &scheduler->reader->demand;

	hand_to(worker, batch);
	for (size_t i = 0; demand->frames && i < batch->count; i++) {
		struct sample *sample = &batch->samples[i];

		if (sample->record.type != PERF_RECORD_SAMPLE)
			continue;

		enum need need = demand->needs[sample->record.event->index];

		if (need >= NEED_FRAME)
			resolver_complete(batch->resolver, sample, need == NEED_STACK);
	}
	for (size_t i = 0; i < scheduler->consumer_count; i++) {
		struct consumer *consumer = scheduler->consumers[i];

		outputs[i].size = 0;
		if (consumer->work)
			TRY(consumer->work(consumer, batch, &outputs[i]));
	}
	return NULL;
}

static struct error *work_on_parked(struct worker *worker)
{
	autofree struct outbuf *unused =
		xcalloc(worker->scheduler->consumer_count, sizeof(*unused));
	struct sample *samples = worker->parked_samples.items;
	struct error *error = NULL;

	vec_each(parked, &worker->parked) {
		error = error
				?: name_and_work(worker,
						 &(struct batch){ samples, parked->count,
								  parked->number },
						 unused);
		samples += parked->count;
	}
	vec_free(&worker->parked);
	vec_free(&worker->parked_samples);
	return error;
}

static struct error *work(struct worker *worker, struct batch_slot *slot)
{
	const struct batch_reader *reader = worker->scheduler->reader;
	struct batch *batch = &slot->batch;

	TRY(reader_complete(reader, &slot->raw, batch));
	if (!reader_awaits_names(reader) || worker->parked_samples.count >= MOST_PARKED_SAMPLES)
		return name_and_work(worker, batch, slot->outputs);
	vec_push(&worker->parked, (struct parked_batch){ batch->number, batch->count });
	batch_each(sample, batch)
		vec_push(&worker->parked_samples, *sample);
	return NULL;
}

/* Called with the lock held, as are the functions that follow but consume(). */
static struct batch_slot *read_and_work(struct worker *worker)
{
	struct scheduler *scheduler = worker->scheduler;
	struct recording *recording = scheduler->reader->recording;
	struct batch_slot *slot = scheduler->free;
	bool may_release = scheduler->has_consumed;
	uint64_t consumed_mark = scheduler->consumed_mark;
	enum read_state state = READ_END;

	scheduler->free = slot->next;
	slot->next = NULL;
	slot->stage = SLOT_IN_WORK;
	slot->concurrent_thread = NULL;
	*(scheduler->oldest ? &scheduler->newest->next : &scheduler->oldest) = slot;
	scheduler->newest = slot;
	scheduler->queued++;
	scheduler->is_reading = true;
	pthread_mutex_unlock(&scheduler->lock);

	if (may_release)
		recording_release(recording, consumed_mark);

	struct error *read_error = reader_fill(scheduler->reader, &slot->raw, &slot->batch, &state);

	slot->bytes_read = recording_totals(recording)->bytes_read;

	pthread_mutex_lock(&scheduler->lock);
	scheduler->is_reading = false;
	slot->concurrent_thread = slot->batch.is_concurrent ? slot->batch.thread : NULL;
	scheduler->has_read_all = read_error || state == READ_END;
	scheduler->must_drain = slot->batch.is_idle;
	announce(scheduler);
	pthread_mutex_unlock(&scheduler->lock);

	struct error *work_error = work(worker, slot);

	if (work_error)
		slot->batch.samples = NULL;
	slot->error = error_first(work_error, read_error);
	/* Or else the next reader would, while others wait for it. */
	recording_lend_a_hand(recording);

	pthread_mutex_lock(&scheduler->lock);
	slot->stage = SLOT_READY;
	return slot;
}

static struct error *consume(const struct worker *worker, struct batch_slot *slot)
{
	const struct scheduler *scheduler = worker->scheduler;

	hand_to(worker, &slot->batch);
	for (size_t i = 0; slot->batch.samples && i < scheduler->consumer_count; i++) {
		struct consumer *consumer = scheduler->consumers[i];

		if (consumer->consume)
			TRY(consumer->consume(consumer, &slot->batch, &slot->outputs[i]));
	}
	return NULL;
}

bool consumers_have_enough(struct consumer *const *consumers, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (consumers[i]->has_enough)
			return true;
	return false;
}

static bool may_be_consumed(const struct scheduler *scheduler, const struct batch_slot *slot)
{
	if (slot->stage != SLOT_READY)
		return false;
	for (const struct batch_slot *older = scheduler->oldest; older != slot; older = older->next)
		if (!slot->concurrent_thread ||
		    (older->concurrent_thread == slot->concurrent_thread &&
		     older->stage != SLOT_DONE))
			return false;
	return true;
}

/* None passes a batch that is not concurrent. The worker's own is still in its cache. */
static struct batch_slot *next_to_consume(const struct scheduler *scheduler,
					  const struct batch_slot *own)
{
	struct batch_slot *found = NULL;

	for (struct batch_slot *slot = scheduler->oldest; slot; slot = slot->next) {
		if ((!found || slot == own) && may_be_consumed(scheduler, slot))
			found = slot;
		if (!slot->concurrent_thread)
			break;
	}
	return found;
}

/* In order, so that the first failure is the one that is told. */
static void retire_consumed(struct scheduler *scheduler)
{
	for (struct batch_slot *slot;
	     !scheduler->is_over && (slot = scheduler->oldest) && slot->stage == SLOT_DONE;) {
		scheduler->is_over =
			slot->error ||
			consumers_have_enough(scheduler->consumers, scheduler->consumer_count);
		scheduler->error = slot->error;
		slot->error = NULL;
		report_progress(scheduler->session->reporter, slot->bytes_read,
				scheduler->session->totals->bytes_total);
		scheduler->has_consumed = true;
		scheduler->consumed_mark = slot->raw.mark;
		scheduler->oldest = slot->next;
		scheduler->queued--;
		slot->next = scheduler->free;
		scheduler->free = slot;
	}
}

static void consume_slot(const struct worker *worker, struct batch_slot *slot)
{
	struct scheduler *scheduler = worker->scheduler;

	slot->stage = SLOT_BEING_CONSUMED;
	pthread_mutex_unlock(&scheduler->lock);

	struct error *error = consume(worker, slot);

	/* A failure to read on does not matter to one that has enough. */
	if (consumers_have_enough(scheduler->consumers, scheduler->consumer_count)) {
		error_free(slot->error);
		slot->error = NULL;
	}
	slot->error = error_first(error, slot->error);
	pthread_mutex_lock(&scheduler->lock);
	slot->stage = SLOT_DONE;
	retire_consumed(scheduler);
}

/* A consumer that is tied to one thread sets the pace, and waking the others costs it time. */
static bool is_well_stocked(const struct scheduler *scheduler)
{
	return scheduler->consumes_on_caller && !scheduler->is_over &&
	       scheduler->queued > scheduler->session->slots / 2;
}

static void *take_turns(void *argument)
{
	struct worker *worker = argument;
	struct scheduler *scheduler = worker->scheduler;
	bool may_consume = !scheduler->consumes_on_caller || !worker->index;
	const struct batch_slot *own = NULL;

	pthread_mutex_lock(&scheduler->lock);
	while (!scheduler->is_over && (scheduler->oldest || !scheduler->has_read_all)) {
		struct batch_slot *ready = may_consume ? next_to_consume(scheduler, own) : NULL;

		if (ready) {
			consume_slot(worker, ready);
			if (is_well_stocked(scheduler))
				continue;
		} else if (!scheduler->is_reading && !scheduler->has_read_all && scheduler->free &&
			   !(scheduler->must_drain && scheduler->oldest)) {
			own = read_and_work(worker);
		} else {
			await_change(scheduler);
			continue;
		}
		announce(scheduler);
	}
	pthread_mutex_unlock(&scheduler->lock);

	struct error *error = work_on_parked(worker);

	pthread_mutex_lock(&scheduler->lock);
	scheduler->error = error_first(scheduler->error, error);
	pthread_mutex_unlock(&scheduler->lock);
	return NULL;
}

static void run_workers(struct scheduler *scheduler)
{
	unsigned count = scheduler->session->workers, started = 1;
	autofree struct worker *workers = xcalloc(count, sizeof(*workers));

	for (unsigned i = 0; i < count; i++)
		workers[i] = (struct worker){ scheduler, i };
	/* The output is the same with fewer threads, so one that cannot start is no failure. */
	while (started < count &&
	       thread_start(&workers[started].thread, take_turns, &workers[started]))
		started++;
	take_turns(&workers[0]);
	for (unsigned i = 1; i < started; i++)
		pthread_join(workers[i].thread, NULL);
}

struct error *scheduler_run(const struct session *session, struct batch_reader *reader,
			    struct resolver *const *resolvers, struct consumer *const *consumers,
			    size_t count)
{
	autofree struct batch_slot *slots = xcalloc(session->slots, sizeof(*slots));
	struct scheduler scheduler = {
		session,
		reader,
		resolvers,
		consumers,
		count,
		.lock = PTHREAD_MUTEX_INITIALIZER,
		.changed = PTHREAD_COND_INITIALIZER,
	};

	for (size_t i = 0; i < count; i++)
		scheduler.consumes_on_caller |= consumers[i]->stays_on_caller;
	for (unsigned i = session->slots; i--;) {
		slots[i] = (struct batch_slot){ .batch.slot = i, .next = scheduler.free };
		slots[i].outputs = xcalloc(count, sizeof(struct outbuf));
		scheduler.free = &slots[i];
	}
	run_workers(&scheduler);
	for (unsigned i = 0; i < session->slots; i++) {
		for (size_t consumer = 0; consumer < count; consumer++)
			outbuf_free(&slots[i].outputs[consumer]);
		free(slots[i].outputs);
		vec_free(&slots[i].raw.samples);
		vec_free(&slots[i].raw.streaks);
		error_free(slots[i].error);
	}
	return scheduler.error;
}
