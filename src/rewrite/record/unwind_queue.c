#include "rewrite/record/unwind_queue.h"

#include "base/threads.h"
#include "rewrite/record/drained_records.h"

enum {
	MOST_WAITING = 128 << 20,
	MOST_SPARE = 16 << 20, /* in buffers that are kept, as new pages cost more than unwinding */
};

struct queued_round {
	struct queued_round *next;
	struct outbuf drained, unwound;
	uint64_t stacks, late_samples;
	bool is_whole, is_done;
};

struct unwind_queue {
	struct sample_unwinder *unwinder;
	struct queued_round *open, *taken, *spare; /* these and the sizes are the drain's */
	size_t waiting_size, spare_size;

	pthread_t thread;
	bool has_thread;
	pthread_mutex_t lock; /* of all that follows, and of a round's flags */
	pthread_cond_t submitted, done;
	struct queued_round *oldest, *newest;
	struct queued_round *next_to_unwind, *being_unwound;
	struct queued_round *given_up; /* which the thread may still be reading */
	struct outbuf missed;	       /* the maps of rounds that the thread never had */
	bool is_closing;
};

static void unwind_round(struct sample_unwinder *unwinder, struct queued_round *round)
{
	struct bytes records = outbuf_bytes(&round->drained);

	sample_unwinder_learn(unwinder, records);
	round->late_samples = sample_unwinder_rewrite(unwinder, records, &round->unwound);
	if (round->is_whole)
		sample_unwinder_end_round(unwinder);
}

/* With the lock, which it lets go of meanwhile. */
static void unwind_next(struct unwind_queue *queue)
{
	struct queued_round *round = queue->being_unwound = queue->next_to_unwind;
	scoped(outbuf_free) struct outbuf missed = queue->missed;

	queue->missed = (struct outbuf){ 0 };
	queue->next_to_unwind = round->next;
	pthread_mutex_unlock(&queue->lock);
	sample_unwinder_learn(queue->unwinder, outbuf_bytes(&missed));
	unwind_round(queue->unwinder, round);
	pthread_mutex_lock(&queue->lock);
	round->is_done = true;
	queue->being_unwound = NULL;
	pthread_cond_signal(&queue->done);
}

static void *unwind_rounds(void *self)
{
	struct unwind_queue *queue = self;

	pthread_mutex_lock(&queue->lock);
	while (!queue->is_closing)
		if (queue->next_to_unwind)
			unwind_next(queue);
		else
			pthread_cond_wait(&queue->submitted, &queue->lock);
	pthread_mutex_unlock(&queue->lock);
	return NULL;
}

struct unwind_queue *unwind_queue_new(struct sample_unwinder *unwinder)
{
	struct unwind_queue *queue = xmalloc(sizeof(*queue));

	*queue = (struct unwind_queue){ .unwinder = unwinder,
					.open = xcalloc(1, sizeof(*queue->open)),
					.lock = PTHREAD_MUTEX_INITIALIZER,
					.submitted = PTHREAD_COND_INITIALIZER,
					.done = PTHREAD_COND_INITIALIZER };
	queue->has_thread = thread_start(&queue->thread, unwind_rounds, queue);
	return queue;
}

static void free_rounds(struct queued_round *round)
{
	for (struct queued_round *next; round; round = next) {
		next = round->next;
		outbuf_free(&round->drained);
		outbuf_free(&round->unwound);
		free(round);
	}
}

void unwind_queue_free(struct unwind_queue *queue)
{
	if (!queue)
		return;
	pthread_mutex_lock(&queue->lock);
	queue->is_closing = true;
	pthread_cond_signal(&queue->submitted);
	pthread_mutex_unlock(&queue->lock);
	if (queue->has_thread)
		pthread_join(queue->thread, NULL);
	free_rounds(queue->open);
	free_rounds(queue->taken);
	free_rounds(queue->spare);
	free_rounds(queue->oldest);
	free_rounds(queue->given_up);
	outbuf_free(&queue->missed);
	free(queue);
}

void unwind_queue_add(struct unwind_queue *queue, struct bytes records)
{
	queue->open->stacks +=
		sample_unwinder_copy(queue->unwinder, records, &queue->open->drained);
}

static size_t capacity_of(const struct queued_round *round)
{
	return sizeof(*round) + round->drained.capacity + round->unwound.capacity;
}

static struct queued_round *empty_round(struct unwind_queue *queue)
{
	struct queued_round *round = queue->spare;

	if (!round)
		return xcalloc(1, sizeof(*round));
	queue->spare = round->next;
	queue->spare_size -= capacity_of(round);
	round->next = NULL;
	return round;
}

/* Takes NULL. */
static void recycle(struct unwind_queue *queue, struct queued_round *round)
{
	if (!round || (queue->spare && queue->spare_size + capacity_of(round) > MOST_SPARE)) {
		free_rounds(round);
		return;
	}
	round->drained.size = round->unwound.size = 0;
	*round = (struct queued_round){ queue->spare, round->drained, round->unwound };
	queue->spare = round;
	queue->spare_size += capacity_of(round);
}

void unwind_queue_submit(struct unwind_queue *queue, bool ends_round)
{
	struct queued_round *round = queue->open;

	round->is_whole = ends_round;
	queue->open = empty_round(queue);
	queue->waiting_size += round->drained.size;
	pthread_mutex_lock(&queue->lock);
	*(queue->oldest ? &queue->newest->next : &queue->oldest) = round;
	queue->newest = round;
	queue->next_to_unwind = queue->next_to_unwind ?: round;
	if (!queue->has_thread)
		unwind_next(queue);
	pthread_mutex_unlock(&queue->lock);
	pthread_cond_signal(&queue->submitted);
}

void unwind_queue_settle(struct unwind_queue *queue)
{
	unwind_queue_submit(queue, false);
	pthread_mutex_lock(&queue->lock);
	while (!queue->newest->is_done)
		pthread_cond_wait(&queue->done, &queue->lock);
	pthread_mutex_unlock(&queue->lock);
}

/* The thread must still hear of the round's maps. */
static void give_up(struct unwind_queue *queue, struct queued_round *round)
{
	const struct bytes records = outbuf_bytes(&round->drained);

	if (round == queue->being_unwound)
		return;
	queue->next_to_unwind = round->next;
	records_each(header, records)
		if (record_changes_maps(header))
			out_bytes(&queue->missed, header, header->size);
}

static void recycle_taken(struct unwind_queue *queue)
{
	if (queue->given_up && queue->given_up->is_done) {
		recycle(queue, queue->given_up);
		queue->given_up = NULL;
	}
	if (queue->taken && queue->taken == queue->being_unwound)
		queue->given_up = queue->taken;
	else
		recycle(queue, queue->taken);
	queue->taken = NULL;
}

bool unwind_queue_take(struct unwind_queue *queue, struct unwound_round *result)
{
	pthread_mutex_lock(&queue->lock);
	recycle_taken(queue);

	struct queued_round *round = queue->oldest;

	if (round && round->is_done) {
		*result = (struct unwound_round){ outbuf_bytes(&round->unwound),
						  round->late_samples, round->is_whole };
	} else if (round && queue->waiting_size > MOST_WAITING) {
		*result = (struct unwound_round){ outbuf_bytes(&round->drained), round->stacks,
						  round->is_whole };
		give_up(queue, round);
	} else {
		round = NULL;
	}
	if (round) {
		queue->oldest = round->next;
		queue->waiting_size -= round->drained.size;
		queue->taken = round;
		round->next = NULL;
	}
	pthread_mutex_unlock(&queue->lock);
	return round;
}
