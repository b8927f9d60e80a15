#include "pipeline/pipeline.h"

#include <sched.h>

#include "model/event_switch.h"
#include "pipeline/call_pass.h"
#include "pipeline/gaps.h"
#include "pipeline/runtime_hint.h"
#include "pipeline/scheduler.h"
#include "pipeline/scout.h"
#include "pipeline/switch_pass.h"

/* Enough that a slow batch, such as one that loads a library, does not stop the others at once. */
enum {
	SLOTS_PER_WORKER = 4
};

/* Merging is serial, and past this many threads it is what the rest wait for. */
enum {
	DEFAULT_MOST_JOBS = 16
};

struct pipeline {
	struct session session;
	struct symbol_options symbols;
	struct recorded_system system;
	struct batch_reader reader;
	struct scouts *scouts;
	struct filter *filter;
	struct source_lines *lines;
	struct frames *frames;
	struct unwind_rules *rules;
	unsigned *sharers;	 /* how many sessions have the binaries, the lines and the rules */
	unsigned *frame_sharers; /* likewise, the frames and the strings */
	bool may_be_continued;
	struct resolver *resolvers[MAX_JOBS];
	struct resolver_tally tally;
	bool has_own_depth; /* --max-stack cuts on purpose */
};

static unsigned usable_cpus(void)
{
	cpu_set_t cpus;

	return sched_getaffinity(0, sizeof(cpus), &cpus) ? MAX_JOBS : (unsigned)CPU_COUNT(&cpus);
}

static struct error *open_code(struct pipeline *pipeline, struct session *earlier_session)
{
	struct session *session = &pipeline->session;

	if (earlier_session) {
		struct pipeline *earlier = container_of(earlier_session, struct pipeline, session);

		session->binaries = earlier_session->binaries;
		binaries_renew(session->binaries);
		pipeline->lines = earlier->lines;
		pipeline->rules = earlier->rules;
		pipeline->sharers = earlier->sharers;
	} else {
		TRY(binaries_new(&pipeline->symbols, &pipeline->system, &session->binaries));
		pipeline->lines = source_lines_new(&pipeline->symbols, session->reporter);
		pipeline->rules = unwind_rules_new();
		pipeline->sharers = xcalloc(1, sizeof(*pipeline->sharers));
	}
	++*pipeline->sharers;
	return NULL;
}

static void close_code(struct pipeline *pipeline)
{
	if (!pipeline->sharers || --*pipeline->sharers)
		return;
	unwind_rules_free(pipeline->rules);
	source_lines_free(pipeline->lines);
	binaries_free(pipeline->session.binaries);
	free(pipeline->sharers);
}

static void open_frames(struct pipeline *pipeline, const struct pipeline_options *options)
{
	struct session *session = &pipeline->session;

	if (options->continues) {
		struct pipeline *earlier = container_of(options->earlier, struct pipeline, session);

		session->strings = earlier->session.strings;
		session->quality.samples = earlier->session.quality.samples;
		pipeline->frames = earlier->frames;
		pipeline->frame_sharers = earlier->frame_sharers;
		pipeline->tally = earlier->tally;
		earlier->tally = (struct resolver_tally){ 0 };
	} else {
		session->strings = strpool_new();
		pipeline->frames = frames_new(session->strings, pipeline->lines);
		pipeline->frame_sharers = xcalloc(1, sizeof(*pipeline->frame_sharers));
	}
	++*pipeline->frame_sharers;
	pipeline->may_be_continued = options->may_be_continued;
}

static void close_frames(struct pipeline *pipeline)
{
	if (!pipeline->frame_sharers || --*pipeline->frame_sharers)
		return;
	frames_free(pipeline->frames);
	strpool_free(pipeline->session.strings);
	free(pipeline->frame_sharers);
}

static void make_resolvers(struct pipeline *pipeline, const struct pipeline_options *options)
{
	struct session *session = &pipeline->session;
	const struct resolver_options shared = {
		.frames = pipeline->frames,
		.rules = pipeline->rules,
		.arch = session->header->arch,
		.max_stack = MIN(options->max_stack ?: MAX_STACK_DEPTH, MAX_STACK_DEPTH),
		.expands_inlines = !options->no_inlines,
	};

	/* Scouts run ahead where there are servers to wait for. */
	if (!pipeline->symbols.servers)
		pipeline->reader.warm_up = (struct warm_up){ session, options->input, shared };
	pipeline->has_own_depth = shared.max_stack == options->max_stack;
	for (unsigned i = 0; i < session->workers; i++)
		pipeline->resolvers[i] = resolver_new(&shared);
	session->resolver = pipeline->resolvers[0];
}

/* The kernel lets events share a recording only if they share a clock. */
static bool has_monotonic_times(const struct header *header)
{
	const struct perf_event_attr *attr =
		header->events.count ? &header->events.items[0]->attr : NULL;

	return attr && attr->use_clockid && attr->clockid == CLOCK_MONOTONIC;
}

static struct error *choose_calls(struct pipeline *pipeline, const struct pipeline_options *options)
{
	struct chosen_calls *calls = NULL;
	struct error *error = call_pass_run(options, pipeline->reader.recording, &calls);

	filter_set_calls(pipeline->filter, calls);
	/* Whatever a call waits for, its caller waits too. */
	pipeline->session.idle = IDLE_SHOWN;
	return error;
}

static struct error *assemble(struct pipeline *pipeline, const struct pipeline_options *options)
{
	struct session *session = &pipeline->session;
	struct batch_reader *reader = &pipeline->reader;
	struct recording_options input = options->input;
	bool chooses_calls = filter_options_calls(&options->filter);

	input.stores_pipe |= chooses_calls || event_switch_is_wanted(&options->filter);
	if (options->jobs > MAX_JOBS)
		return error_new("--jobs cannot be more than %d", MAX_JOBS);
	TRY(recording_open(&input, &reader->recording));

	const struct header *header = recording_header(reader->recording);

	*session = (struct session){
		.header = header,
		.totals = recording_totals(reader->recording),
		.reporter = options->input.reporter,
		.idle = options->idle,
		.quality.first_time = NO_TIME,
		.workers = options->jobs ?: MIN(usable_cpus(), DEFAULT_MOST_JOBS),
	};
	session->slots = session->workers * SLOTS_PER_WORKER;
	TRY(filter_new(&options->filter, header, &pipeline->filter));
	session->filter = pipeline->filter;
	if (event_switch_is_wanted(&options->filter))
		TRY(switch_pass_run(options, reader->recording, pipeline->filter));
	if (chooses_calls)
		TRY(choose_calls(pipeline, options));
	pipeline->symbols = options->symbols;
	pipeline->symbols.force |= options->input.force;
	pipeline->scouts = scouts_new(options, reader, &pipeline->symbols);
	pipeline->system = (struct recorded_system){ header->arch,
						     header->release,
						     header->machine,
						     options->input.path,
						     has_monotonic_times(header),
						     header_has_stack_dumps(header) };
	if (options->adjust_symbols)
		options->adjust_symbols(&pipeline->symbols, header);
	TRY(open_code(pipeline, options->earlier));
	open_frames(pipeline, options);
	machine_init(&reader->machine, header, session->binaries, session->strings);
	reader->quality = &session->quality;
	reader->names = (struct names_pass){ session->binaries, options->input,
					     options->input.path && header->files.count };
	make_resolvers(pipeline, options);
	return NULL;
}

struct error *pipeline_open(const struct pipeline_options *options, struct session **session)
{
	struct pipeline *pipeline = xcalloc(1, sizeof(*pipeline));
	struct error *error = assemble(pipeline, options);

	if (error)
		pipeline_close(&pipeline->session);
	*session = error ? NULL : &pipeline->session;
	return error;
}

static void add_demand(struct demand *demand, const struct header *header,
		       struct consumer *consumer)
{
	vec_each(event, &header->events) {
		enum need need = consumer->needs(consumer, *event);

		demand->needs[(*event)->index] = MAX(demand->needs[(*event)->index], need);
		demand->frames |= need >= NEED_FRAME;
		demand->kernel_symbols |= need >= NEED_FRAME && !(*event)->attr.exclude_kernel;
	}
	for (uint32_t type = 0; consumer->wants_record && type < RECORD_TYPE_COUNT; type++)
		if (type != PERF_RECORD_SAMPLE && record_type_name(type))
			demand->records[type] |= consumer->wants_record(consumer, type);
	demand->kernel_symbols |= consumer->wants_kernel_symbols;
	demand->order = MIN(demand->order, consumer->order);
	demand->whole_groups |= consumer->wants_whole_groups;
	demand->takes_sums &= consumer->takes_sums && consumer->order == ORDER_NONE;
	demand->ignores_machine &= consumer->ignores_machine;
}

static void measure(struct pipeline *pipeline)
{
	for (unsigned i = 0; i < pipeline->session.workers; i++)
		resolver_collect(pipeline->resolvers[i], &pipeline->tally);
	gaps_measure(&pipeline->tally, &pipeline->session.quality);
}

typedef VEC(struct consumer *) consumer_list;

/* Each is listed once, after its sources. */
static void enlist(consumer_list *list, struct intmap *seen, struct consumer *consumer)
{
	if (intmap_put(seen, (uintptr_t)consumer, consumer))
		return;
	for (struct consumer *const *source = consumer->sources; source && *source; source++)
		enlist(list, seen, *source);
	vec_push(list, consumer);
}

static struct consumer **all_consumers(struct consumer *const *listed, size_t *count)
{
	scoped(intmap_free) struct intmap seen = { 0 };
	consumer_list all = { 0 };

	for (size_t i = 0; i < *count; i++)
		enlist(&all, &seen, listed[i]);
	*count = all.count;
	return all.items;
}

struct error *pipeline_run(struct session *session, struct consumer *const *listed, size_t count)
{
	autofree struct consumer **consumers = all_consumers(listed, &count);
	struct pipeline *pipeline = container_of(session, struct pipeline, session);
	struct batch_reader *reader = &pipeline->reader;

	if (reader->demand.needs)
		return error_new("%s has been read already", session->header->name);
	reader->demand.needs = xcalloc(session->header->events.count, 1);
	reader->demand.order = ORDER_NONE;
	reader->demand.ignores_machine = reader->demand.takes_sums = true;
	for (size_t i = 0; i < count; i++) {
		add_demand(&reader->demand, session->header, consumers[i]);
		reader->warm_up.walks_stacks |= consumers[i]->walks_stacks;
	}
	reader_start(reader, session->workers);
	reader->may_load_ahead = reader->demand.kernel_symbols && session->workers > 1 &&
				 !names_pass_expects_names(&reader->names, session->header);

	struct error *error = scheduler_run(session, reader, pipeline->resolvers, consumers, count);

	reader_finish(reader);
	report_progress(session->reporter, UINT64_MAX, 0);
	if (error || consumers_have_enough(consumers, count))
		return error;
	measure(pipeline);
	for (size_t i = 0; i < count; i++)
		if (consumers[i]->finish)
			TRY(consumers[i]->finish(consumers[i]));
	measure(pipeline); /* Finishing may have looked up more. */
	if (!pipeline->may_be_continued)
		frames_forget_stacks(pipeline->frames);
	gaps_report(session, &pipeline->tally);
	runtime_hint_report(session, &pipeline->tally);
	filter_tell_misses(session->filter, session->reporter);
	if (!pipeline->has_own_depth && pipeline->tally.deep_stacks)
		report_warning(
			session->reporter,
			"stacks deeper than the limit of %d frames lack their outermost calls",
			MAX_STACK_DEPTH);
	return NULL;
}

bool pipeline_can_continue(const struct session *session)
{
	const struct pipeline *pipeline = container_of(session, const struct pipeline, session);

	for (size_t at = 1; at < pipeline->tally.binaries.count; at++) {
		struct binary *binary = binaries_at(session->binaries, at - 1);
		enum binary_kind kind = binary->identity.kind;

		/* binaries_renew() replaces these. */
		if (pipeline->tally.binaries.items[at].all &&
		    (kind == BINARY_JIT ||
		     (kind == BINARY_FILE && binary_status(binary).state == BINARY_MISSING)))
			return false;
	}
	return !session->quality.lost && !session->quality.lost_side_records &&
	       !session->totals->records[PERF_RECORD_THROTTLE];
}

struct recording_options pipeline_reopening(const struct session *session,
					    const struct recording_options *options)
{
	return recording_reopening(
		container_of(session, const struct pipeline, session)->reader.recording, options);
}

uint64_t pipeline_digest(const struct session *session)
{
	return recording_digest(
		container_of(session, const struct pipeline, session)->reader.recording);
}

struct error *pipeline_check_unchanged(const struct session *session)
{
	return recording_check_unchanged(
		container_of(session, const struct pipeline, session)->reader.recording);
}

struct record_place pipeline_place_of(const struct session *session, const struct record *record)
{
	return recording_place_of(
		container_of(session, const struct pipeline, session)->reader.recording, record);
}

void pipeline_close(struct session *session)
{
	if (!session)
		return;

	struct pipeline *pipeline = container_of(session, struct pipeline, session);

	scouts_free(pipeline->scouts);
	for (unsigned i = 0; i < MAX_JOBS; i++)
		resolver_free(pipeline->resolvers[i]);
	close_code(pipeline);
	vec_free(&pipeline->tally.binaries);
	machine_free(&pipeline->reader.machine);
	group_reads_free(&pipeline->reader.groups);
	free(pipeline->reader.demand.needs);
	filter_free(pipeline->filter);
	intmap_free(&session->analyses);
	close_frames(pipeline);
	recording_close(pipeline->reader.recording);
	free(pipeline);
}
