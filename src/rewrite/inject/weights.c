#include "rewrite/inject/weights.h"

#include "analysis/schedule/schedule_events.h"
#include "analysis/syscalls/syscalls.h"
#include "base/text.h"
#include "pipeline/pipeline.h"
#include "rewrite/inject/kept_samples.h"

struct injector {
	union { /* whichever feeds it */
		struct consumer counted;
		struct schedule_sink schedule;
		struct syscall_sink calls;
	};
	struct session *session;
	struct writer *writer;
	struct schedule_events events;
	struct intmap kept;
	struct outbuf pending;
	uint64_t newest_time; /* of what has been written, which must stay in order */
	uint64_t written, left_out;
};

static void write_weighed(struct injector *self, uint64_t key, uint64_t time, uint64_t period)
{
	self->newest_time = MAX(self->newest_time, time);

	struct bytes sample = kept_samples_weigh(&self->kept, key, self->newest_time, period);

	out_bytes(&self->pending, sample.data, sample.size);
	*(sample.size ? &self->written : &self->left_out) += 1;
}

static struct error *flush(struct injector *self)
{
	size_t size = self->pending.size;

	self->pending.size = 0;
	return size ? writer_write(self->writer, self->pending.data, size) : NULL;
}

static struct error *conclude(struct injector *self, const char *what, const char *cure)
{
	if (!self->written)
		return error_new("%s shows no %s from start to end; record with '%s -- COMMAND'",
				 self->session->header->name, what, cure);
	if (self->left_out)
		report_warning(self->session->reporter,
			       "left out, as only one end was recorded: %" PRIu64 " of %" PRIu64
			       " %s",
			       self->left_out, self->left_out + self->written, what);
	return flush(self);
}

static void free_injector(struct injector *self)
{
	kept_samples_free(&self->kept);
	outbuf_free(&self->pending);
	free(self->events.events);
	free(self);
}

static struct error *merge_counted_waits(struct consumer *consumer, const struct batch *batch,
					 struct outbuf *out)
{
	struct injector *self = container_of(consumer, struct injector, counted);

	batch_each(sample, batch) {
		const struct record *record = &sample->record;

		if (record->type != PERF_RECORD_SAMPLE)
			continue;

		const struct schedule_event *event = &self->events.events[record->event->index];

		if (event->role == ROLE_SWITCH && event->own_pid)
			kept_samples_put(&self->kept, tp_field_integer(event->own_pid, record->raw),
					 record);
		else if (event->role == ROLE_COUNTED_WAIT)
			write_weighed(self, tp_field_integer(event->other_pid, record->raw),
				      record->time, tp_field_integer(event->value, record->raw));
	}
	return flush(self);
}

static struct error *finish_counted_waits(struct consumer *self)
{
	return conclude(container_of(self, struct injector, counted), "waits",
			"dwell record --off-cpu");
}

static void free_counted_waits(struct consumer *self)
{
	free_injector(container_of(self, struct injector, counted));
}

static void keep_departure(struct schedule_sink *sink, const struct sample *sample)
{
	struct injector *self = container_of(sink, struct injector, schedule);

	kept_samples_put(&self->kept, sample->thread->index, &sample->record);
}

static void add_wait(struct schedule_sink *sink, const struct stretch *stretch,
		     struct resolver *resolver)
{
	struct injector *self = container_of(sink, struct injector, schedule);

	if (stretch->has_sample && stretch->state != STATE_UNKNOWN)
		write_weighed(self, stretch->thread->index, stretch->end, stretch->length);
	else if (stretch->state != STATE_RUNNING && stretch->start != stretch->thread->fork_time)
		self->left_out++;
}

static struct error *flush_waits(struct schedule_sink *self, bool is_idle)
{
	return flush(container_of(self, struct injector, schedule));
}

static struct error *finish_waits(struct schedule_sink *self)
{
	return conclude(container_of(self, struct injector, schedule), "waits",
			"dwell record --off-cpu");
}

static void free_waits(struct schedule_sink *self)
{
	free_injector(container_of(self, struct injector, schedule));
}

static void keep_entry(struct syscall_sink *sink, const struct sample *entry)
{
	struct injector *self = container_of(sink, struct injector, calls);

	kept_samples_put(&self->kept, entry->thread->index, &entry->record);
}

static void add_call(struct syscall_sink *sink, const struct syscall_call *call,
		     struct resolver *resolver)
{
	struct injector *self = container_of(sink, struct injector, calls);

	if (syscall_has_length(call))
		write_weighed(self, call->thread->index, call->end, call->end - call->start);
	else if (syscall_is_gap(call))
		self->left_out++;
}

static struct error *flush_calls(struct syscall_sink *self, bool is_idle)
{
	return flush(container_of(self, struct injector, calls));
}

static struct error *finish_calls(struct syscall_sink *self)
{
	return conclude(container_of(self, struct injector, calls), "system calls",
			"dwell trace record -g");
}

static void free_calls(struct syscall_sink *self)
{
	free_injector(container_of(self, struct injector, calls));
}

struct consumer *injection_open(struct session *session, enum injection injection,
				struct writer *writer)
{
	struct injector *self = xcalloc(1, sizeof(*self));

	self->session = session;
	self->writer = writer;
	if (injection == INJECT_WAITS) {
		self->schedule = (struct schedule_sink){ .wants_whole_waits = true,
							 .add = add_wait,
							 .leaving = keep_departure,
							 .flush = flush_waits,
							 .finish = finish_waits,
							 .free = free_waits };
		return schedule_open(session, &self->schedule);
	}
	if (injection == INJECT_SYSCALL_TIME) {
		self->calls = (struct syscall_sink){ .add = add_call,
						     .entered = keep_entry,
						     .flush = flush_calls,
						     .finish = finish_calls,
						     .free = free_calls };
		return syscalls_open(session, &self->calls);
	}
	schedule_events_init(&self->events, session->header);
	self->counted =
		(struct consumer){ needs_every_sample, .consume = merge_counted_waits,
				   .finish = finish_counted_waits, .free = free_counted_waits };
	return &self->counted;
}

struct error *injection_check(const struct header *header, enum injection injection)
{
	if (injection == INJECT_SYSCALL_TIME)
		return syscalls_check(header);
	if (injection == INJECT_NOTHING || schedule_events_summary(header).has_switch_samples)
		return NULL;
	return error_new("%s has no sample at each switch to carry a wait's length; record with "
			 "'dwell record --off-cpu -- COMMAND'",
			 header->name);
}

bool injection_replaces(enum injection injection, const struct event *event)
{
	const struct tp_format *format = event->format;

	if (injection == INJECT_NOTHING)
		return false;
	if (injection == INJECT_SYSCALL_TIME)
		return format && (!strcmp(format->system, "raw_syscalls") ||
				  !strcmp(format->system, "syscalls"));
	if (!format)
		return event_is_software(event, PERF_COUNT_SW_CONTEXT_SWITCHES);
	return event_is_tracepoint(event, "sched:sched_switch") ||
	       event_is_tracepoint(event, "sched:sched_process_exit") ||
	       (!strcmp(format->system, "sched") && starts_with(format->name, "sched_stat_"));
}

bool inject_declares_counted_waits(const struct header *header)
{
	struct schedule_events events = schedule_events_summary(header);

	return events.has_wait_samples && header_tracepoint(header, "sched:sched_switch");
}

struct counted_wait_search {
	struct consumer consumer;
	struct schedule_events events;
};

static enum need need_counted_waits(struct consumer *self, const struct event *event)
{
	return container_of(self, struct counted_wait_search, consumer)
				       ->events.events[event->index]
				       .role == ROLE_COUNTED_WAIT
		       ? NEED_RECORD
		       : NEED_NOTHING;
}

static struct error *stop_at_first(struct consumer *self, const struct batch *batch,
				   struct outbuf *out)
{
	self->has_enough = batch->count;
	return NULL;
}

struct error *inject_find_counted_waits(struct session *session, bool *found)
{
	struct counted_wait_search search = { { need_counted_waits, .consume = stop_at_first } };

	schedule_events_init(&search.events, session->header);

	struct error *error = pipeline_run(session, &(struct consumer *){ &search.consumer }, 1);

	free(search.events.events);
	*found = search.consumer.has_enough;
	return error;
}
