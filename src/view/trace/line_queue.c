#include "view/trace/line_queue.h"

#include <pthread.h>

/* What a line shows of a call. Copying the whole call would cost half as much as printing it. */
struct queued_call {
	const struct syscall_type *type;
	const struct thread *thread;
	const char *comm;
	const struct stack *stack;
	uint64_t start, end;
	int64_t result;
	uint64_t arguments[SYSCALL_ARGUMENTS];
	size_t events_end; /* of the events' text that comes before it */
	int error;
	int32_t cpu;
	enum syscall_outcome outcome;
	bool has_texts;
};

struct line_bundle {
	VEC(struct queued_call) calls;
	struct outbuf texts;  /* for each call that has any: `files`, `strings`, and their bytes */
	struct outbuf events; /* printed at once, as a sample does not outlive its batch */
	uint64_t first_time;
	struct outbuf text;
	bool is_printed;
	struct line_bundle *next; /* in the queue, or among the spare */
};

struct line_queue {
	struct consumer consumer;
	const struct sink *output;
	VEC(struct line_printer *) printers; /* for each worker */
	struct line_printer *serial_printer;
	struct line_bundle *filling;

	pthread_mutex_t lock; /* guards the rest */
	pthread_cond_t emptied;
	struct line_bundle *oldest, *newest, *unclaimed, *spare;
	bool is_writing;
	struct outbuf unwritten; /* the writer's own */
	bool has_failed;
	struct error *error; /* of a write, until it is handed on */
};

static inline bool has_texts(const struct syscall_call *call)
{
	uintptr_t any = 0;

#pragma GCC unroll 6
	for (size_t i = 0; i < SYSCALL_ARGUMENTS; i++)
		any |= (uintptr_t)call->strings[i].data | (uintptr_t)call->files[i];
	return any;
}

static NEVER_INLINE void save_texts(struct outbuf *texts, const struct syscall_call *call)
{
	out_bytes(texts, call->files, sizeof(call->files));
	out_bytes(texts, call->strings, sizeof(call->strings));
	for (size_t i = 0; i < SYSCALL_ARGUMENTS; i++)
		if (call->strings[i].data)
			out_bytes(texts, call->strings[i].data, call->strings[i].size);
}

/* Returns where the next call's texts begin. */
static const uint8_t *restore_texts(struct syscall_call *call, const uint8_t *saved)
{
	memcpy(call->files, saved, sizeof(call->files));
	saved += sizeof(call->files);
	memcpy(call->strings, saved, sizeof(call->strings));
	saved += sizeof(call->strings);
	for (size_t i = 0; i < SYSCALL_ARGUMENTS; i++) {
		if (call->strings[i].data) {
			call->strings[i].data = saved;
			saved += call->strings[i].size;
		}
	}
	return saved;
}

void line_queue_add_call(struct line_queue *queue, const struct syscall_call *call,
			 uint64_t first_time)
{
	struct line_bundle *bundle = queue->filling;

	vec_reserve(&bundle->calls, bundle->calls.count + 1);

	struct queued_call *queued = &bundle->calls.items[bundle->calls.count++];

	queued->type = call->type;
	queued->thread = call->thread;
	queued->comm = call->exit_comm;
	queued->stack = call->stack;
	queued->start = call->start;
	queued->end = call->end;
	queued->result = call->result;
	memcpy(queued->arguments, call->arguments, sizeof(call->arguments));
	queued->events_end = bundle->events.size;
	queued->error = call->error;
	queued->cpu = call->cpu;
	queued->outcome = call->outcome;
	queued->has_texts = has_texts(call);
	bundle->first_time = first_time;
	if (queued->has_texts)
		save_texts(&bundle->texts, call);
}

static inline void restore_call(struct syscall_call *call, const struct queued_call *queued)
{
	call->type = queued->type;
	call->thread = queued->thread;
	call->exit_comm = queued->comm;
	call->stack = queued->stack;
	call->start = queued->start;
	call->end = queued->end;
	call->result = queued->result;
	memcpy(call->arguments, queued->arguments, sizeof(call->arguments));
	call->error = queued->error;
	call->cpu = queued->cpu;
	call->outcome = queued->outcome;
}

void line_queue_add_event(struct line_queue *queue, const struct sample *sample,
			  uint64_t first_time, struct resolver *resolver)
{
	print_event(queue->serial_printer, sample, first_time, resolver, &queue->filling->events);
}

void line_queue_add_origin(struct line_queue *queue, const struct sample *sample)
{
	print_sample_origin(sample, &queue->filling->events);
}

static void print_bundle(struct line_printer *printer, struct line_bundle *bundle)
{
	struct syscall_call bare = { 0 }, with_texts = { 0 };
	const uint8_t *texts = outbuf_bytes(&bundle->texts).data;
	const char *events = outbuf_string(&bundle->events);
	size_t shown = 0;

	bundle->text.size = 0;
	vec_each(queued, &bundle->calls) {
		struct syscall_call *call = queued->has_texts ? &with_texts : &bare;

		out_bytes(&bundle->text, events + shown, queued->events_end - shown);
		shown = queued->events_end;
		restore_call(call, queued);
		if (queued->has_texts)
			texts = restore_texts(call, texts);
		print_call(printer, call, bundle->first_time, &bundle->text);
	}
	out_bytes(&bundle->text, events + shown, bundle->events.size - shown);
	bundle->calls.count = bundle->texts.size = bundle->events.size = 0;
}

/* Called with the lock held, as are the next three. */
static void write_printed(struct line_queue *queue)
{
	while (!queue->is_writing && queue->oldest && queue->oldest->is_printed) {
		struct line_bundle *bundle = queue->oldest;

		if (!queue->has_failed) {
			queue->is_writing = true;
			pthread_mutex_unlock(&queue->lock);
			out_bytes(&queue->unwritten, bundle->text.data, bundle->text.size);

			struct error *error = sink_flush_if_full(queue->output, &queue->unwritten);

			pthread_mutex_lock(&queue->lock);
			queue->is_writing = false;
			queue->has_failed = error;
			queue->error = error;
		}
		queue->oldest = bundle->next;
		bundle->next = queue->spare;
		queue->spare = bundle;
	}
	if (!queue->oldest)
		pthread_cond_signal(&queue->emptied);
}

static void print_unclaimed(struct line_queue *queue, struct line_printer *printer)
{
	struct line_bundle *bundle = queue->unclaimed;

	queue->unclaimed = bundle->next;
	pthread_mutex_unlock(&queue->lock);
	print_bundle(printer, bundle);
	pthread_mutex_lock(&queue->lock);
	bundle->is_printed = true;
	write_printed(queue);
}

static void hand_over(struct line_queue *queue)
{
	struct line_bundle *bundle = queue->filling;

	if (!bundle->calls.count && !bundle->events.size)
		return;
	bundle->next = NULL;
	bundle->is_printed = false;
	*(queue->oldest ? &queue->newest->next : &queue->oldest) = bundle;
	queue->newest = bundle;
	queue->unclaimed = queue->unclaimed ?: bundle;
	queue->filling = queue->spare ?: xcalloc(1, sizeof(*bundle));
	queue->spare = queue->filling->next;
}

static void write_all(struct line_queue *queue)
{
	while (queue->unclaimed)
		print_unclaimed(queue, queue->serial_printer);
	while (queue->oldest)
		pthread_cond_wait(&queue->emptied, &queue->lock);
	if (!queue->has_failed)
		queue->error = sink_flush(queue->output, &queue->unwritten);
}

struct error *line_queue_end_batch(struct line_queue *queue, bool is_idle)
{
	pthread_mutex_lock(&queue->lock);
	hand_over(queue);
	if (is_idle)
		write_all(queue);

	struct error *error = queue->error;

	queue->error = NULL;
	pthread_mutex_unlock(&queue->lock);
	return error;
}

struct error *line_queue_drain(struct line_queue *queue)
{
	return line_queue_end_batch(queue, true);
}

/* A batch yields one bundle at most, so printing one for each batch keeps pace. */
static struct error *print_one(struct consumer *self, const struct batch *batch, struct outbuf *out)
{
	struct line_queue *queue = container_of(self, struct line_queue, consumer);

	pthread_mutex_lock(&queue->lock);
	if (queue->unclaimed)
		print_unclaimed(queue, queue->printers.items[batch->worker]);
	pthread_mutex_unlock(&queue->lock);
	return NULL;
}

static void free_bundles(struct line_bundle *bundle)
{
	for (struct line_bundle *next; bundle; bundle = next) {
		next = bundle->next;
		vec_free(&bundle->calls);
		outbuf_free(&bundle->texts);
		outbuf_free(&bundle->events);
		outbuf_free(&bundle->text);
		free(bundle);
	}
}

static void free_queue(struct consumer *self)
{
	struct line_queue *queue = container_of(self, struct line_queue, consumer);

	vec_each(printer, &queue->printers)
		line_printer_free(*printer);
	vec_free(&queue->printers);
	line_printer_free(queue->serial_printer);
	queue->filling->next = queue->spare;
	free_bundles(queue->filling);
	free_bundles(queue->oldest);
	outbuf_free(&queue->unwritten);
	error_free(queue->error);
	free(queue);
}

struct line_queue *line_queue_new(const struct session *session, const struct line_options *options,
				  const struct sink *output)
{
	struct line_queue *queue = xmalloc(sizeof(*queue));

	*queue = (struct line_queue){
		{ .needs = needs_no_samples, .work = print_one, .free = free_queue },
		output,
		.serial_printer = line_printer_new(options, session->header),
		.filling = xcalloc(1, sizeof(struct line_bundle)),
		.lock = PTHREAD_MUTEX_INITIALIZER,
		.emptied = PTHREAD_COND_INITIALIZER,
	};
	for (unsigned i = 0; i < session->workers; i++)
		vec_push(&queue->printers, line_printer_new(options, session->header));
	return queue;
}

struct consumer *line_queue_consumer(struct line_queue *queue)
{
	return &queue->consumer;
}
