#include "view/script/script.h"

#include "view/script/event_dumps.h"
#include "view/script/group_metrics.h"
#include "view/script/line.h"
#include "view/script/source_code.h"

enum {
	COMMON_FIELDS = FIELD_COMM | FIELD_TID | FIELD_PID | FIELD_TIME | FIELD_CPU | FIELD_EVENT |
			FIELD_TRACE | FIELD_IP | FIELD_SYM | FIELD_SYMOFF | FIELD_DSO |
			FIELD_DSOFF | FIELD_SRCLINE | FIELD_PERIOD | FIELD_MISC | FIELD_TOD |
			FIELD_METRIC,
	/* Printing these looks back at earlier lines. */
	SERIAL_FIELDS = FIELD_DATA_SRC | FIELD_SRCCODE | FIELD_CGROUP,
	/* Every event is padded to it, so one absurd name must not multiply. */
	WIDEST_NAME_COLUMN = 1024,
};

struct script {
	struct consumer consumer;
	struct session *session;
	const struct script_options *options;
	const struct sink *sink;
	struct line_plan *plans;   /* for each event */
	struct line_cache *caches; /* for each worker */
	struct line_history history;
	struct group_metrics *metrics; /* or NULL */
	struct choices stack_stops;
	struct event_dumps dumps;
};

static enum need needs(struct consumer *self, const struct event *event)
{
	const struct script *script = container_of(self, struct script, consumer);

	if (!script->plans[event->index].fields)
		return NEED_NOTHING;
	return filter_need(script->session->filter);
}

static bool wants_record(struct consumer *self, uint32_t type)
{
	const struct script *script = container_of(self, struct script, consumer);

	return (type == PERF_RECORD_CGROUP && script->history.cgroups) ||
	       shows_record(&script->options->records, type);
}

static void take_side_record(struct script *script, const struct script_line *line,
			     const struct sample *sample)
{
	const struct filter *filter = script->session->filter;
	const struct record *record = &sample->record;

	if (record->type == PERF_RECORD_CGROUP && script->history.cgroups) {
		fact_reader_follow(script->history.cgroups, sample);
		if (!shows_record(&script->options->records, record->type))
			return;
	}
	if (!record->event ||
	    (filter_admits_time(filter, record->time) && filter_admits_cpu(filter, record->cpu)))
		print_side_record(line, sample);
}

static struct error *print_batch(struct consumer *self, const struct batch *batch,
				 struct outbuf *out)
{
	struct script *script = container_of(self, struct script, consumer);
	const struct filter *filter = script->session->filter;
	struct script_line line = {
		script->session,  script->options, NULL, &script->caches[batch->worker],
		&script->history, batch->resolver, out
	};

	batch_each(sample, batch) {
		const struct record *record = &sample->record;

		line.plan = &script->plans[record->event ? record->event->index : 0];
		if (likely(record->type == PERF_RECORD_SAMPLE)) {
			if (unlikely(filter) && !filter_admits(filter, sample))
				continue;
			print_sample(&line, sample);
			if (unlikely(script->metrics))
				print_group_metrics(&line, script->metrics, batch, sample);
		} else {
			take_side_record(script, &line, sample);
		}
	}
	return NULL;
}

/* Side records belong to no event's file. */
static struct error *dump_batch(struct consumer *self, const struct batch *batch,
				struct outbuf *out)
{
	struct script *script = container_of(self, struct script, consumer);
	struct batch one = *batch;

	one.count = 1;
	for (; one.samples < batch->samples + batch->count; one.samples++) {
		const struct record *record = &one.samples->record;

		TRY(print_batch(self, &one, out));
		if (out->size)
			TRY(record->type == PERF_RECORD_SAMPLE
				    ? event_dumps_add(&script->dumps, record->event, out)
				    : sink_flush(script->sink, out));
	}
	return NULL;
}

static struct error *finish_dumps(struct consumer *self)
{
	struct script *script = container_of(self, struct script, consumer);
	scoped(outbuf_free) struct outbuf out = { 0 };

	TRY(event_dumps_commit(&script->dumps, &out));
	return sink_flush(script->sink, &out);
}

static struct error *write_batch(struct consumer *self, const struct batch *batch,
				 struct outbuf *out)
{
	if (!self->work)
		TRY(print_batch(self, batch, out));
	return sink_flush(container_of(self, struct script, consumer)->sink, out);
}

static void free_script(struct consumer *self)
{
	struct script *script = container_of(self, struct script, consumer);

	for (size_t i = 0; i < script->session->header->events.count; i++) {
		outbuf_free(&script->plans[i].name);
		tp_printer_free(script->plans[i].trace);
	}
	for (unsigned i = 0; i < script->session->workers; i++)
		line_cache_free(&script->caches[i]);
	source_code_free(script->history.source_code);
	fact_reader_free(script->history.cgroups);
	group_metrics_free(script->metrics);
	choices_free(&script->stack_stops);
	event_dumps_free(&script->dumps);
	free(script->plans);
	free(script->caches);
	free(script);
}

static struct error *make_plan(struct script *script, const struct event *event, size_t name_width)
{
	struct line_plan *plan = &script->plans[event->index];
	bool shows_stacks = !script->options->hide_stacks && event_has_stacks(event);
	bool is_bpf_output =
		event_is_software(event, PERF_COUNT_SW_BPF_OUTPUT) && !event->layout.is_off_cpu;

	TRY(fields_for_event(&script->options->fields, script->session->header, event, shows_stacks,
			     &plan->fields));
	plan->shows_stack = shows_stacks && plan->fields & FIELD_IP;
	plan->stack_stops = script->options->stack_stops ? &script->stack_stops : NULL;
	if (!is_bpf_output)
		plan->fields &= ~FIELD_BPF_OUTPUT;
	plan->has_rare_fields = plan->fields & ~COMMON_FIELDS;
	if (plan->fields & FIELD_EVENT) {
		out_name(&plan->name, event->name);
		out_pad(&plan->name, 0, (int)name_width);
		out_text(&plan->name, ": ");
	}
	out_reserve(&plan->name, COPY_BLOCK);
	if (plan->fields & FIELD_TRACE && event->format && event_has(event, PERF_SAMPLE_RAW))
		plan->trace = tp_printer_compile(event->format);
	plan->trace_needs_symbols = plan->trace && tp_printer_needs_symbols(plan->trace);
	if (plan->fields & FIELD_CGROUP && !script->history.cgroups)
		script->history.cgroups = fact_reader_new(
			script->session, (struct fact_options){ FACT_BIT(FACT_CGROUP) });
	if (plan->fields & SERIAL_FIELDS)
		script->consumer.work = NULL;
	script->consumer.walks_stacks |= plan->shows_stack;
	script->consumer.wants_kernel_symbols |=
		plan->trace_needs_symbols ||
		(plan->fields & FIELD_IP && plan->fields & FIELD_SYM &&
		 !event->attr.exclude_kernel && event->attr.config != PERF_COUNT_SW_DUMMY);
	return NULL;
}

static struct error *make_plans(struct script *script)
{
	const struct header *header = script->session->header;
	size_t name_width = 0;

	if (script->options->stack_stops)
		TRY(choices_parse_names(&script->stack_stops, script->options->stack_stops));
	vec_each(event, &header->events)
		name_width = MAX(name_width, strlen((*event)->name));
	vec_each(event, &header->events)
		TRY(make_plan(script, *event, MIN(name_width, WIDEST_NAME_COLUMN)));
	for (size_t i = 0; i < header->events.count; i++)
		if (script->plans[i].fields & FIELD_METRIC)
			return group_metrics_new(script->session, script->plans, &script->metrics);
	return NULL;
}

struct error *script_new(struct session *session, const struct script_options *options,
			 const struct sink *sink, struct consumer **consumer)
{
	if (options->relative_time && options->delta_time)
		return error_new("--reltime and --deltatime exclude each other");

	struct script *script = xmalloc(sizeof(*script));

	*script = (struct script){
		{ needs, wants_record, print_batch, write_batch, .free = free_script },
		session,
		options,
		sink,
		.plans = xcalloc(session->header->events.count, sizeof(struct line_plan)),
		.caches = xcalloc(session->workers, sizeof(struct line_cache)),
		.history.source_code = source_code_new(),
		.dumps = { session->header, options->dump_prefix },
	};
	if (options->relative_time || options->delta_time || options->dump_prefix)
		script->consumer.work = NULL;
	if (options->dump_prefix) {
		script->consumer.consume = dump_batch;
		script->consumer.finish = finish_dumps;
	}

	struct error *error = make_plans(script);

	if (error)
		free_script(&script->consumer);
	*consumer = error ? NULL : &script->consumer;
	return error;
}
