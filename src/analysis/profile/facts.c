#include "analysis/profile/facts.h"

#include "analysis/counters/counter_places.h"

#define USUAL_TIME_QUANTUM (NS_PER_SECOND / 10)

enum {
	MOST_CPUS = 1 << 16
};

const struct label fact_labels[FACT_COUNT] = {
	[FACT_TIME] = { "time", "Time", LABEL_NUMBER },
	[FACT_PARALLELISM] = { "parallelism", "Parallelism", LABEL_NUMBER },
	[FACT_CGROUP] = { "cgroup", "Cgroup", LABEL_TEXT },
	[FACT_SOCKET] = { "socket", "Socket", LABEL_NUMBER },
	[FACT_ADDRESS] = { "addr", "Address", LABEL_ADDRESS },
	[FACT_CPU_MODE] = { "overhead_sys", NULL, LABEL_NUMBER },
};

enum presence {
	PRESENCE_UNSEEN,
	PRESENCE_ON_CPU,
	PRESENCE_OFF_CPU,
	PRESENCE_EXITED, /* its last switch, if that is recorded at all, may have no tid */
};

struct fact_reader {
	struct consumer consumer;
	struct consumer *weigher;
	struct session *session;
	uint64_t time_quantum;
	place_list places;	/* by CPU */
	struct intmap cgroups;	/* interned paths, by id */
	VEC(uint8_t) presences; /* by thread */
	uint32_t on_cpu;
};

static bool any_event_has(const struct header *header, uint64_t sample_type)
{
	vec_each(event, &header->events)
		if (event_has(*event, sample_type))
			return true;
	return false;
}

static bool has_switch_records(const struct header *header)
{
	vec_each(event, &header->events)
		if ((*event)->attr.context_switch)
			return true;
	return false;
}

struct error *facts_check(unsigned facts, const struct header *header, const struct weight *weight)
{
	const struct {
		bool is_recorded;
		const char *use, *need, *flag;
	} needs[FACT_COUNT] = {
		[FACT_TIME] = { any_event_has(header, PERF_SAMPLE_TIME), "the key time",
				"the samples' times", "-T" },
		[FACT_PARALLELISM] = { has_switch_records(header), "latency or parallelism",
				       "context switches", "--latency" },
		[FACT_CGROUP] = { any_event_has(header, PERF_SAMPLE_CGROUP), "the key cgroup",
				  "the samples' cgroups", "--all-cgroups" },
		[FACT_SOCKET] = { any_event_has(header, PERF_SAMPLE_CPU) &&
					  header_has(header, FEATURE_CPU_TOPOLOGY),
				  "a socket", "the samples' CPUs and their topology",
				  "--sample-cpu" },
		[FACT_ADDRESS] = { true, "the key addr" },
		[FACT_CPU_MODE] = { true, "a share by CPU mode" },
	};

	for (; facts; facts &= facts - 1) {
		typeof(&*needs) fact = &needs[__builtin_ctz(facts)];

		if (!weight->is_per_event)
			return error_new("%s goes with samples, and not with the weight %s",
					 fact->use, weight->name);
		if (!fact->is_recorded)
			return error_new("%s needs %s, which %s lacks; record with %s", fact->use,
					 fact->need, header->name, fact->flag);
	}
	return NULL;
}

bool facts_need_order(unsigned facts)
{
	return facts & (FACT_BIT(FACT_PARALLELISM) | FACT_BIT(FACT_CGROUP));
}

static void find_places(struct fact_reader *reader)
{
	const struct header *header = reader->session->header;
	struct counted_maps maps = { 0 };

	vec_extend(&maps.threads, 1);
	for (uint32_t cpu = 0; cpu < MIN(header->cpus_available, MOST_CPUS); cpu++)
		vec_push(&maps.cpus, (int32_t)cpu);
	places_of_cells(header, &maps, AGGREGATE_BY_CPU, &reader->places);
	vec_free(&maps.threads);
	vec_free(&maps.cpus);
}

struct fact_reader *fact_reader_new(struct session *session, struct fact_options options)
{
	struct fact_reader *reader = xcalloc(1, sizeof(*reader));

	reader->session = session;
	reader->time_quantum = options.time_quantum ?: USUAL_TIME_QUANTUM;
	if (options.kept & FACT_BIT(FACT_SOCKET))
		find_places(reader);
	return reader;
}

void fact_reader_free(struct fact_reader *reader)
{
	if (!reader)
		return;
	consumer_free(reader->weigher);
	vec_free(&reader->places);
	vec_free(&reader->presences);
	intmap_free(&reader->cgroups);
	free(reader);
}

static enum presence presence_of(const struct fact_reader *reader, const struct thread *thread)
{
	return thread->index < reader->presences.count ? reader->presences.items[thread->index]
						       : PRESENCE_UNSEEN;
}

static void set_presence(struct fact_reader *reader, const struct thread *thread, enum presence now)
{
	if (!thread || thread->tid <= 0 || presence_of(reader, thread) == PRESENCE_EXITED)
		return;
	reader->on_cpu -= presence_of(reader, thread) == PRESENCE_ON_CPU;
	reader->on_cpu += now == PRESENCE_ON_CPU;
	vec_extend(&reader->presences, (size_t)thread->index + 1);
	reader->presences.items[thread->index] = now;
}

/* Any switch may have been lost, so each thread counts again once it shows itself. */
static void forget_presences(struct fact_reader *reader)
{
	vec_each(presence, &reader->presences)
		if (*presence != PRESENCE_EXITED)
			*presence = PRESENCE_UNSEEN;
	reader->on_cpu = 0;
}

static void learn_cgroup(struct fact_reader *reader, const struct record *record)
{
	struct cursor body = record_body(record);
	uint64_t id = cursor_u64(&body);
	struct bytes path = record_name(&body);

	intmap_put(&reader->cgroups, id,
		   (void *)strpool_intern(reader->session->strings, (const char *)path.data,
					  path.size));
}

void fact_reader_follow(struct fact_reader *reader, const struct sample *sample)
{
	const struct record *record = &sample->record;

	if (record->type == PERF_RECORD_SAMPLE) {
		/* It was on its CPU before recording began. */
		if (presence_of(reader, sample->thread) == PRESENCE_UNSEEN)
			set_presence(reader, sample->thread, PRESENCE_ON_CPU);
	} else if (is_switch_type(record->type)) {
		set_presence(reader, sample->thread,
			     record_switch(record).is_out ? PRESENCE_OFF_CPU : PRESENCE_ON_CPU);
	} else if (record->type == PERF_RECORD_EXIT) {
		set_presence(reader, sample->thread, PRESENCE_EXITED);
	} else if (record->type == PERF_RECORD_LOST) {
		forget_presences(reader);
	} else if (record->type == PERF_RECORD_CGROUP) {
		learn_cgroup(reader, record);
	}
}

static struct fact_reader *reader_of(struct consumer *consumer)
{
	return container_of(consumer, struct fact_reader, consumer);
}

static struct error *feed_weigher(struct consumer *consumer, const struct batch *batch,
				  struct outbuf *out)
{
	struct fact_reader *reader = reader_of(consumer);
	struct batch one = *batch;

	for (one.count = 1; one.samples < batch->samples + batch->count; one.samples++) {
		fact_reader_follow(reader, one.samples);
		if (one.samples->record.type == PERF_RECORD_SAMPLE)
			TRY(reader->weigher->consume(reader->weigher, &one, out));
	}
	return NULL;
}

static enum need needs(struct consumer *consumer, const struct event *event)
{
	struct consumer *weigher = reader_of(consumer)->weigher;

	return weigher->needs(weigher, event);
}

static bool wants_record(struct consumer *consumer, uint32_t type)
{
	return is_switch_type(type) || type == PERF_RECORD_EXIT || type == PERF_RECORD_LOST ||
	       type == PERF_RECORD_CGROUP;
}

static struct error *finish(struct consumer *consumer)
{
	struct consumer *weigher = reader_of(consumer)->weigher;

	return weigher->finish ? weigher->finish(weigher) : NULL;
}

struct consumer *fact_reader_feed(struct fact_reader *reader, struct consumer *weigher)
{
	reader->weigher = weigher;
	reader->consumer = (struct consumer){
		.needs = needs,
		.wants_record = wants_record,
		.consume = feed_weigher,
		.finish = finish,
		.wants_kernel_symbols = weigher->wants_kernel_symbols,
	};
	return &reader->consumer;
}

static int64_t parallelism(const struct fact_reader *reader, const struct thread *thread)
{
	bool is_uncounted = thread->tid > 0 && presence_of(reader, thread) != PRESENCE_ON_CPU;

	return MAX(reader->on_cpu + is_uncounted, 1);
}

static const char *cgroup(const struct fact_reader *reader, const struct record *record)
{
	struct sample_details details;

	sample_details(record, &details);
	return intmap_get(&reader->cgroups, details.cgroup);
}

static int64_t socket_of(const struct fact_reader *reader, int32_t cpu)
{
	int32_t socket = (size_t)cpu < reader->places.count ? reader->places.items[cpu].socket : -1;

	return socket < 0 ? NO_NUMBER : socket;
}

union label_value fact_read(const struct fact_reader *reader, enum sample_fact fact,
			    const struct sample *sample)
{
	const struct record *record = &sample->record;
	union label_value value = { 0 };

	if (fact == FACT_TIME)
		value.bits = record->time == NO_TIME
				     ? (uint64_t)NO_NUMBER
				     : record->time - record->time % reader->time_quantum;
	else if (fact == FACT_PARALLELISM)
		value.number = parallelism(reader, sample->thread);
	else if (fact == FACT_CGROUP)
		value.text = cgroup(reader, record);
	else if (fact == FACT_SOCKET)
		value.number = socket_of(reader, record->cpu);
	else if (fact == FACT_ADDRESS)
		value.address = record->ip;
	else
		value.number = record_cpumode(record);
	return value;
}
