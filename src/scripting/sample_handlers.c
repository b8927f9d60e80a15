/* The handlers of samples, context switches and throttling. */
#include "scripting/binding.h"
#include "scripting/handlers.h"
#include "scripting/perl_values.h"

/* A tracepoint goes to the first of these that the script has; any other event, to the last. */
enum handler_role {
	ROLE_OWN,
	ROLE_OWN_AS_SPELT, /* where that is no identifier: perf looks for xhci-hcd__... */
	ROLE_UNHANDLED,
	ROLE_ANY_EVENT,
	ROLE_COUNT,
};

/* Name, context and the dict of fields. */
enum {
	UNHANDLED_ARGUMENTS = 3
};

enum {
	SAMPLES_AHEAD = 4
};

struct handler {
	struct handler_site *site; /* NULL if the event has no use for the role */
	const void *function;	   /* that `binding` was made for */
	struct binding binding;
};

struct event_plan {
	const char *name;
	const struct tp_field *pid;
	struct handler handlers[ROLE_COUNT];
	bool walks_ahead; /* its stacks are worked out on other threads */
};

struct sample_handlers {
	struct consumer consumer;
	struct running_script *script;
	const struct session *session;
	struct event_plan *plans;
	struct handler_site *context_switch, *throttle, *unthrottle;
	struct sample_values values;
	struct script_value *arguments;
	struct packed_sample packed;
};

static bool is_admitted(const struct sample_handlers *handlers, const struct sample *sample)
{
	const struct filter *filter = handlers->session->filter;

	return likely(!filter) || filter_admits(filter, sample);
}

/* For each sample whose event walks ahead: a count, and that many calls. */
static struct error *walk_stacks(struct consumer *self, const struct batch *batch,
				 struct outbuf *out)
{
	const struct sample_handlers *handlers =
		container_of(self, struct sample_handlers, consumer);

	batch_each(sample, batch) {
		if (sample->record.type != PERF_RECORD_SAMPLE ||
		    !handlers->plans[sample->record.event->index].walks_ahead ||
		    !is_admitted(handlers, sample))
			continue;

		struct calls calls = resolver_walk(batch->resolver, sample);

		out_bytes(out, &calls.count, sizeof(calls.count));
		out_bytes(out, calls.items, calls.count * sizeof(*calls.items));
	}
	return NULL;
}

static struct calls take_calls(const char **walked)
{
	const size_t *count = (const size_t *)*walked;
	struct calls calls = { (const struct call *)(count + 1), *count };

	*walked = (const char *)(calls.items + calls.count);
	return calls;
}

static NEVER_INLINE struct error *bind_handler(struct sample_handlers *handlers,
					       const struct event *event, enum handler_role role)
{
	struct event_plan *plan = &handlers->plans[event->index];
	struct handler *handler = &plan->handlers[role];
	bool is_perl = handlers->script->host.language->is_perl;
	const struct signature *signature = handlers->script->engine->signature(handler->site);

	if (role < ROLE_UNHANDLED)
		return bind_fields(&handler->binding, event->format, plan->name, signature,
				   handlers->session->reporter);
	if (role == ROLE_ANY_EVENT)
		handler->binding.wants_sample =
			!is_perl || asks_for_sample(signature, PACKED_ARGUMENTS);
	else
		handler->binding.wants_sample = asks_for_sample(
			signature, is_perl ? COMMON_ARGUMENTS : UNHANDLED_ARGUMENTS);
	return NULL;
}

/* The keys are those of Python's trace_unhandled. */
static void put_common(struct script_value *at, const struct event_plan *plan,
		       const struct script_sample *subject)
{
	const struct record *record = &subject->sample->record;

	at[0] = NAME_VALUE(NULL, plan->name);
	at[1] = VALUE_OF(VALUE_CONTEXT, NULL);
	at[2] = SIGNED_VALUE("common_cpu", record->cpu);
	at[3] = UNSIGNED_VALUE("common_s", record->time / NS_PER_SECOND);
	at[4] = UNSIGNED_VALUE("common_ns", record->time % NS_PER_SECOND);
	at[5] = SIGNED_VALUE("common_pid",
			     plan->pid && record->raw.size
				     ? (int32_t)tp_field_integer(plan->pid, record->raw)
				     : record->tid);
	at[6] = NAME_VALUE("common_comm", subject->sample->comm);
	at[7] = CALLS_VALUE("common_callchain", subject->calls);
}

static struct script_value *put_bound_fields(struct script_value *at, const struct binding *binding,
					     struct bytes payload, bool is_perl)
{
	vec_each(field, &binding->fields) {
		if (!*field)
			*at++ = VALUE_OF(VALUE_NOTHING, NULL);
		else if (is_perl)
			put_perl_field(at++, *field, payload);
		else
			put_field(at++, *field, payload);
	}
	return at;
}

static struct script_value *put_all_fields(struct script_value *at, const struct record *record,
					   bool is_perl)
{
	const struct tp_format *format = record->event->format;

	for (size_t i = format->common_count; i < format->field_count; i++) {
		if (is_perl)
			put_perl_field(at++, &format->fields[i], record->raw);
		else
			put_field(at++, &format->fields[i], record->raw);
	}
	return at;
}

/* The dict's items lie after the last argument that there can be. */
static struct script_value *put_unhandled(struct script_value *arguments,
					  const struct event_plan *plan,
					  const struct script_sample *subject, bool wants_sample)
{
	struct script_value *common = arguments + UNHANDLED_ARGUMENTS + 1;
	struct script_value *at =
		put_all_fields(common + COMMON_ARGUMENTS, &subject->sample->record, false);

	put_common(common, plan, subject);
	arguments[0] = NAME_VALUE(NULL, plan->name);
	arguments[1] = VALUE_OF(VALUE_CONTEXT, NULL);
	arguments[2] = ITEMS_VALUE(wants_sample ? VALUE_DICT : VALUE_FIELDS, NULL, common + 2, at);
	return arguments + UNHANDLED_ARGUMENTS;
}

static struct error *call_handler(struct sample_handlers *handlers, const struct event_plan *plan,
				  enum handler_role role, const struct script_sample *subject)
{
	struct running_script *script = handlers->script;
	const struct handler *handler = &plan->handlers[role];
	const struct record *record = &subject->sample->record;
	bool is_perl = script->host.language->is_perl;
	struct script_value *arguments = handlers->arguments, *at = arguments;

	if (role < ROLE_UNHANDLED) {
		put_common(at, plan, subject);
		at = put_bound_fields(at + handler->binding.common_count, &handler->binding,
				      record->raw, is_perl);
	} else if (role == ROLE_UNHANDLED && is_perl) {
		put_common(at, plan, subject);
		at += COMMON_ARGUMENTS;
		if (!handler->binding.wants_sample)
			at = put_all_fields(at, record, true);
	} else if (role == ROLE_UNHANDLED) {
		at = put_unhandled(at, plan, subject, handler->binding.wants_sample);
	} else if (is_perl) {
		describe_packed(record, &handlers->packed, at);
		at += PACKED_ARGUMENTS;
	}
	if (handler->binding.wants_sample)
		put_event(&handlers->values, subject, at++);
	script->host.subject = subject;

	bool goes_on = script->engine->call(handler->site, arguments, (size_t)(at - arguments));

	script->host.subject = NULL;
	return likely(goes_on) ? NULL : script_stop(script, SCRIPT_ENDED);
}

/* Handlers are looked up for every sample, since a script may define or replace one as it runs. */
static struct error *hand_sample(struct sample_handlers *handlers, struct script_sample *subject)
{
	const struct event *event = subject->sample->record.event;
	struct event_plan *plan = &handlers->plans[event->index];
	const struct running_script *script = handlers->script;

	for (enum handler_role role = 0; role < ROLE_COUNT; role++) {
		struct handler *handler = &plan->handlers[role];
		const void *function =
			handler->site ? script->engine->find_handler(handler->site) : NULL;

		if (unlikely(function != handler->function) && (handler->function = function))
			TRY(bind_handler(handlers, event, role));
		if (!function)
			continue;
		if (unlikely(!subject->calls.items && event_has_stacks(event)))
			subject->calls = resolver_walk(subject->resolver, subject->sample);
		TRY(call_handler(handlers, plan, role, subject));
		if (!script->host.language->is_perl)
			break;
		/* In Perl, process_event sees the samples that others have handled, too. */
		role = MAX(role, ROLE_UNHANDLED);
	}
	return NULL;
}

static struct error *hand_switch(struct sample_handlers *handlers, const struct record *record)
{
	struct switch_record change = record_switch(record);
	const struct script_value arguments[] = {
		UNSIGNED_VALUE(NULL, record->time),   SIGNED_VALUE(NULL, record->cpu),
		SIGNED_VALUE(NULL, record->pid),      SIGNED_VALUE(NULL, record->tid),
		SIGNED_VALUE(NULL, change.other_pid), SIGNED_VALUE(NULL, change.other_tid),
		SIGNED_VALUE("machine", -1),	      BOOL_VALUE(NULL, change.is_out),
		BOOL_VALUE(NULL, change.preempted),   SIGNED_VALUE("guest_pid", 0),
		SIGNED_VALUE("guest_cpu", -1),
	};

	return script_notify(handlers->script, handlers->context_switch, arguments,
			     ARRAY_SIZE(arguments));
}

static struct error *hand_throttle(struct sample_handlers *handlers, const struct record *record)
{
	struct cursor body = record_body(record);
	uint64_t time = cursor_u64(&body), id = cursor_u64(&body), stream_id = cursor_u64(&body);
	const struct script_value arguments[] = {
		UNSIGNED_VALUE(NULL, time),	 UNSIGNED_VALUE(NULL, id),
		UNSIGNED_VALUE(NULL, stream_id), SIGNED_VALUE(NULL, record->cpu),
		SIGNED_VALUE(NULL, record->pid), SIGNED_VALUE(NULL, record->tid),
	};

	return script_notify(handlers->script,
			     record->type == PERF_RECORD_THROTTLE ? handlers->throttle
								  : handlers->unthrottle,
			     arguments, ARRAY_SIZE(arguments));
}

static struct error *hand_side_record(struct sample_handlers *handlers, const struct record *record)
{
	const struct filter *filter = handlers->session->filter;

	if (!filter_admits_cpu(filter, record->cpu) || !filter_admits_time(filter, record->time))
		return NULL;
	return is_switch_type(record->type) ? hand_switch(handlers, record)
					    : hand_throttle(handlers, record);
}

/* Another core has read the batch, and so its samples and their payloads are not in this cache. */
static void fetch_ahead(const struct sample *sample)
{
	const char *later = (const char *)(sample + SAMPLES_AHEAD);
	struct bytes payload = sample->record.raw;

	for (size_t at = 0; at < sizeof(*sample); at += CACHE_LINE)
		__builtin_prefetch(later + at);
	if (payload.size) {
		__builtin_prefetch(payload.data);
		__builtin_prefetch(payload.data + payload.size - 1);
	}
}

static struct error *hand_batch(struct sample_handlers *handlers, const struct batch *batch,
				const char *walked)
{
	batch_each(sample, batch) {
		struct script_sample subject = { sample, batch->resolver };

		if (sample + 2 * SAMPLES_AHEAD < batch->samples + batch->count)
			fetch_ahead(sample + SAMPLES_AHEAD);
		if (unlikely(sample->record.type != PERF_RECORD_SAMPLE)) {
			TRY(hand_side_record(handlers, &sample->record));
		} else if (is_admitted(handlers, sample)) {
			if (handlers->plans[sample->record.event->index].walks_ahead)
				subject.calls = take_calls(&walked);
			TRY(hand_sample(handlers, &subject));
		}
	}
	return NULL;
}

static struct error *consume(struct consumer *self, const struct batch *batch, struct outbuf *out)
{
	struct sample_handlers *handlers = container_of(self, struct sample_handlers, consumer);

	script_enter(handlers->script);
	return script_leave(handlers->script, hand_batch(handlers, batch, out->data));
}

static enum need needs(struct consumer *self, const struct event *event)
{
	const struct session *session =
		container_of(self, struct sample_handlers, consumer)->session;

	return filter_need(session->filter);
}

static bool wants_record(struct consumer *self, uint32_t type)
{
	return is_switch_type(type) || type == PERF_RECORD_THROTTLE ||
	       type == PERF_RECORD_UNTHROTTLE;
}

static void free_handlers(struct consumer *self)
{
	struct sample_handlers *handlers = container_of(self, struct sample_handlers, consumer);

	for (size_t i = 0; i < handlers->session->header->events.count; i++)
		for (enum handler_role role = 0; role < ROLE_COUNT; role++)
			vec_free(&handlers->plans[i].handlers[role].binding.fields);
	sample_values_free(&handlers->values);
	free(handlers->arguments);
	free(handlers->plans);
	free(handlers);
}

static void make_plan(struct sample_handlers *handlers, const struct event *event)
{
	const struct script_engine *engine = handlers->script->engine;
	const struct language *language = handlers->script->host.language;
	struct event_plan *plan = &handlers->plans[event->index];

	if (event->format) {
		autofree char *own = script_handler_name(language, event->format);

		plan->name = script_event_name(language, event->format, handlers->session->strings);
		plan->pid = event_field(event, "common_pid");
		plan->handlers[ROLE_OWN].site = engine->open_site(own);
		if (strcmp(own, plan->name) != 0)
			plan->handlers[ROLE_OWN_AS_SPELT].site = engine->open_site(plan->name);
		plan->handlers[ROLE_UNHANDLED].site = engine->open_site("trace_unhandled");
	}
	plan->handlers[ROLE_ANY_EVENT].site = engine->open_site("process_event");
	for (enum handler_role role = 0; role < ROLE_COUNT && event_has_stacks(event); role++)
		plan->walks_ahead |= plan->handlers[role].site &&
				     engine->find_handler(plan->handlers[role].site);
	if (plan->walks_ahead) {
		handlers->consumer.work = walk_stacks;
		handlers->consumer.wants_kernel_symbols |= !event->attr.exclude_kernel;
	}
}

struct consumer *sample_handlers_new(struct running_script *script, const struct session *session)
{
	struct sample_handlers *handlers = xmalloc(sizeof(*handlers));
	size_t most_fields = MOST_PARAMETERS;

	*handlers = (struct sample_handlers){
		{ needs, wants_record, .consume = consume, .free = free_handlers,
		  .stays_on_caller = true },
		script,
		session,
		.plans = xcalloc(session->header->events.count, sizeof(struct event_plan)),
		.context_switch = script->engine->open_site("context_switch"),
		.throttle = script->engine->open_site("throttle"),
		.unthrottle = script->engine->open_site("unthrottle"),
		.values.session = session,
	};
	vec_each(event, &session->header->events) {
		make_plan(handlers, *event);
		if ((*event)->format)
			most_fields = MAX(most_fields, (*event)->format->field_count);
	}
	handlers->arguments = xcalloc(UNHANDLED_ARGUMENTS + 1 + COMMON_ARGUMENTS + most_fields,
				      sizeof(struct script_value));
	return &handlers->consumer;
}
