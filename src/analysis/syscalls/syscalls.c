#include "analysis/syscalls/syscalls.h"

#include "analysis/shared.h"
#include "analysis/syscalls/syscall_pairer.h"
#include "format/context_records.h"

/* The kernel's frames in a tracepoint's stack are only those of the tracing itself. */
static struct error *find_stacks(struct consumer *consumer, const struct batch *batch,
				 struct outbuf *out)
{
	const struct syscall_pairing *pairing =
		container_of(consumer, struct syscall_pairing, consumer);

	batch_each(at, batch) {
		const struct stack *stack = NULL;

		if (at->record.type == PERF_RECORD_SAMPLE &&
		    pairing->events[at->record.event->index].has_stacks)
			stack = resolver_user_stack(batch->resolver, at);
		out_bytes(out, &stack, sizeof(void *));
	}
	return NULL;
}

static struct error *consume(struct consumer *consumer, const struct batch *batch,
			     struct outbuf *out)
{
	struct syscall_pairing *pairing = container_of(consumer, struct syscall_pairing, consumer);
	struct syscall_sink *sink = pairing->sink;
	struct pairer pairer = {
		pairing, consumer->order == ORDER_TOTAL ? sink : sink->for_batch(sink, batch),
		batch->resolver, .sightings = &pairing->doubts.by_worker[batch->worker],
		.is_concurrent = batch->is_concurrent
	};

	if (batch->thread) /* While its first batch runs alone. */
		syscall_threads_get(&pairing->threads, batch->thread);
	pairer_take_batch(&pairer, batch, out->size ? (const struct stack **)out->data : NULL);
	tracing_cost_merge(&pairing->costs[batch->worker], &pairer.cost);
	return sink->flush && sink == pairer.sink ? sink->flush(sink, batch->is_idle) : NULL;
}

static enum need needs(struct consumer *consumer, const struct event *event)
{
	struct syscall_pairing *pairing = container_of(consumer, struct syscall_pairing, consumer);
	const struct syscall_event *plan = &pairing->events[event->index];
	struct syscall_sink *sink = pairing->sink;
	enum need need = sink->needs ? sink->needs(sink, event) : NEED_NOTHING;
	bool is_used = plan->side != NOT_A_SYSCALL || event == pairing->doubts.arrivals;

	pairing->is_passed_on[event->index] = need != NEED_NOTHING;
	return MAX(need, is_used ? NEED_RECORD : NEED_NOTHING);
}

static bool wants_record(struct consumer *consumer, uint32_t type)
{
	return type == PERF_RECORD_LOST || is_mmap_type(type) || type == PERF_RECORD_FORK ||
	       type == PERF_RECORD_COMM || type == PERF_RECORD_EXIT || type == PERF_RECORD_READ;
}

static struct error *finish(struct consumer *consumer)
{
	struct syscall_pairing *pairing = container_of(consumer, struct syscall_pairing, consumer);
	struct pairer pairer = { pairing, pairing->sink, pairing->session->resolver };

	for (unsigned i = 0; i < pairing->session->workers; i++)
		tracing_cost_merge(&pairer.cost, &pairing->costs[i]);
	pairing->losses += syscall_doubts_lost_at_end(&pairing->doubts, pairing->session);
	pairer_cut_all_short(&pairer, pairing->session->quality.last_time);

	struct error *error = sinks_finish(pairing->sink);

	if (error)
		return error;
	tracing_cost_report(&pairer.cost, pairing->session->reporter);
	if (pairer.cost.total)
		syscall_doubts_report(&pairing->doubts, pairing->session->reporter);
	return NULL;
}

static void free_pairing(struct consumer *consumer)
{
	struct syscall_pairing *pairing = container_of(consumer, struct syscall_pairing, consumer);

	analysis_withdraw(pairing->session, pairing->key);
	sinks_free(pairing->sink);
	syscall_threads_free(&pairing->threads);
	syscall_types_free(&pairing->types);
	vec_free(&pairing->renames.all);
	vec_free(&pairing->undated);
	syscall_doubts_free(&pairing->doubts);
	free(pairing->costs);
	free(pairing->events);
	free(pairing->is_passed_on);
	free(pairing);
}

/* An exit's stack is its entry's again, so it is looked at only where entries have none. */
static void choose_stacks(struct syscall_pairing *pairing, size_t count)
{
	bool entries_have_stacks = false;

	for (size_t i = 0; i < count; i++)
		entries_have_stacks |=
			pairing->events[i].side == SYSCALL_ENTRY && pairing->events[i].has_stacks;
	for (struct syscall_event *event = pairing->events; event < pairing->events + count;
	     event++) {
		event->has_stacks &= event->side == SYSCALL_ENTRY || !entries_have_stacks;
		if (event->has_stacks)
			pairing->consumer.work = find_stacks;
	}
}

static struct consumer *new_pairing(struct session *session, const void *key,
				    const struct syscall_sink *sink)
{
	bool ignores_files = sink->ignores_arguments || sink->ignores_files;
	const struct header *header = session->header;
	struct syscall_pairing *pairing = xcalloc(1, sizeof(*pairing));

	pairing->consumer = (struct consumer){ .needs = needs,
					       .wants_record = wants_record,
					       .consume = consume,
					       .finish = finish,
					       .free = free_pairing };
	pairing->session = session;
	pairing->ignores_arguments = sink->ignores_arguments;
	pairing->key = key;
	pairing->types.arch = header->arch;
	pairing->types.strings = session->strings;
	pairing->events = xcalloc(header->events.count, sizeof(*pairing->events));
	pairing->is_passed_on = xcalloc(header->events.count, sizeof(*pairing->is_passed_on));
	vec_each(event, &header->events) {
		struct syscall_event plan = syscall_event_of(header, *event);

		plan.has_strings &= !ignores_files;
		pairing->events[(*event)->index] = plan;
		pairing->has_strings |=
			plan.has_strings ||
			(!ignores_files && event_tells_descriptors(&(*event)->attr));
	}
	pairing->costs = xcalloc(session->workers, sizeof(*pairing->costs));
	syscall_doubts_init(&pairing->doubts, session);
	pairing->renames.strings = session->strings;
	pairing->follows_descriptors = pairing->has_strings && descriptors_can_follow(header);
	analysis_share(session, key, &pairing->consumer);
	return &pairing->consumer;
}

struct consumer *syscalls_open(struct session *session, struct syscall_sink *sink)
{
	static const char of_calls;
	/* A sink that follows the samples or the batches too has a pairing to itself. */
	bool is_alone = sink->entered || sink->needs || sink->flush || sink->ignores_arguments;
	const void *key = is_alone ? (const void *)sink : &of_calls;
	struct consumer *consumer = analysis_join(session, key) ?: new_pairing(session, key, sink);
	struct syscall_pairing *pairing = container_of(consumer, struct syscall_pairing, consumer);

	consumer->order = !pairing->sink && sink->for_batch && !pairing->has_strings
				  ? ORDER_BY_THREAD
				  : ORDER_TOTAL;
	sinks_append(&pairing->sink, sink);
	if (sink->wants_stacks)
		choose_stacks(pairing, session->header->events.count);
	sink->first_time = NO_TIME;
	return consumer;
}

struct consumer *syscalls_open_follower(struct session *session, struct syscall_sink *sink)
{
	struct consumer *consumer = new_pairing(session, sink, sink);

	container_of(consumer, struct syscall_pairing, consumer)->sink = sink;
	return consumer;
}

void syscalls_follow(struct consumer *follower, const struct batch *batch,
		     const struct sample *sample)
{
	struct syscall_pairing *pairing = container_of(follower, struct syscall_pairing, consumer);
	struct pairer pairer = { pairing, pairing->sink, batch->resolver,
				 .sightings = pairing->doubts.by_worker };

	pairer_take_record(&pairer, batch, sample);
}

const struct syscall_call *syscalls_latest(struct consumer *follower, const struct thread *of)
{
	struct syscall_pairing *pairing = container_of(follower, struct syscall_pairing, consumer);

	return pairer_latest_call(&(struct pairer){ pairing }, of);
}

const struct syscall_type *syscalls_type(struct consumer *follower, const struct thread *thread,
					 int32_t number)
{
	struct syscall_pairing *pairing = container_of(follower, struct syscall_pairing, consumer);
	bool is_32_bit = syscall_threads_get(&pairing->threads, thread)->process->is_32_bit;

	return &syscall_types_get(&pairing->types, is_32_bit, number, &(struct syscall_event){ 0 })
			->type;
}
