#include "analysis/counters/counters.h"

#include "analysis/counters/counter_places.h"
#include "base/bisect.h"

enum {
	MAX_CELLS = 1 << 21
};

typedef VEC(struct counter_row) row_list;

/* One event on one CPU for one thread. */
struct counter_cell {
	struct count latest;
	uint32_t sum; /* the index of the row that it adds to */
	bool is_read;
};

struct counters {
	struct consumer consumer;
	const struct session *session;
	struct counters_options options;

	struct counter_config config;
	void *config_record; /* which that points into */
	struct counted_maps maps;
	bool has_cpu_indexes;
	const struct event *tool; /* that this round's last reading with no id was of; or NULL */
	size_t tool_cell;	  /* of that reading */

	place_list cell_places, sum_places;
	struct counter_cell *cells; /* by event, thread and CPU; NULL until the first reading */
	row_list cell_rows, sum_rows;
	struct counter_round round;
};

/* perf's pipes lack the feature, but no event that is sampled goes without a period. */
bool has_counter_data(const struct header *header)
{
	if (header_has(header, FEATURE_STAT))
		return true;
	vec_each(event, &header->events)
		if ((*event)->attr.sample_period ||
		    (*event)->attr.sample_type & ~(uint64_t)PERF_SAMPLE_IDENTIFIER ||
		    !((*event)->attr.read_format & PERF_FORMAT_TOTAL_TIME_ENABLED))
			return false;
	return true;
}

/* perf's recordings have no clusters, and its pipes no caches. */
static bool lacks_topology(const struct counters *counters, enum aggregation aggregation)
{
	if (aggregation == AGGREGATE_BY_CLUSTER)
		return !counters->maps.clusters.count;
	return aggregation_is_by_cache(aggregation) &&
	       !header_has(counters->session->header, FEATURE_CACHE);
}

static enum aggregation choose_aggregation(const struct counters *counters)
{
	enum aggregation recorded = counters->config.aggregation;

	if (counters->options.aggregation)
		return counters->options.aggregation;
	if (recorded && !lacks_topology(counters, recorded))
		return recorded;
	report_warning(counters->session->reporter,
		       "%s was counted by cache, by cluster or by other places that it does not "
		       "describe",
		       counters->session->header->name);
	return counters->maps.cpus.items[0] < 0 ? AGGREGATE_ALL : AGGREGATE_BY_CPU;
}

static struct error *make_cells(struct counters *counters)
{
	const struct header *header = counters->session->header;
	size_t threads = counters->maps.threads.count, cpus = counters->maps.cpus.count;

	if (!threads || !cpus)
		return error_new("it comes before the maps of threads and CPUs");
	if (threads > MAX_CELLS / cpus / header->events.count)
		return error_new("%zu events on %zu CPUs for %zu threads are more than the limit "
				 "of %d counters",
				 header->events.count, cpus, threads, MAX_CELLS);
	counters->round.aggregation = choose_aggregation(counters);
	places_of_cells(header, &counters->maps, counters->round.aggregation,
			&counters->cell_places);
	counters->cells =
		xcalloc(header->events.count * threads * cpus, sizeof(struct counter_cell));
	return NULL;
}

static struct counter_cell *cells_of(const struct counters *counters, const struct event *event)
{
	return &counters->cells[event->index * counters->cell_places.count];
}

/* Where `cpu` is in the list, or the list's length. */
static size_t find_cpu(const counted_cpus *cpus, int32_t cpu)
{
	size_t at = bisect(i, 0, cpus->count, cpus->items[i] < cpu);

	return at < cpus->count && cpus->items[at] == cpu ? at : cpus->count;
}

/* Their readings come in the order of the events, and each event's in the order of its cells. */
static const struct event *tool_event_of(struct counters *counters, size_t cell)
{
	const struct header *header = counters->session->header;

	if (!counters->tool || cell <= counters->tool_cell) {
		size_t next = counters->tool ? counters->tool->index + 1 : 0;

		while (next < header->events.count &&
		       header->events.items[next]->attr.type != TOOL_EVENT_TYPE)
			next++;
		counters->tool = next < header->events.count ? header->events.items[next] : NULL;
	}
	counters->tool_cell = cell;
	return counters->tool;
}

static struct error *take_reading(struct counters *counters, struct cursor body)
{
	const counted_cpus *cpus = &counters->maps.cpus;
	struct counter_reading reading;

	TRY(decode_counter_reading(body, &reading));
	if (!counters->cells)
		TRY(make_cells(counters));

	const struct event *event = header_event_by_id(counters->session->header, reading.id);
	size_t cpu = find_cpu(cpus, reading.cpu);

	/* A tool event has no id, and its time belongs to no CPU. */
	if (!event && !reading.id && cpu == cpus->count)
		cpu = reading.cpu = 0;
	/* CPUs are read in order, so the first index that is not its CPU's number is no CPU's. */
	counters->has_cpu_indexes |= cpu == cpus->count;
	if (counters->has_cpu_indexes)
		cpu = (uint32_t)reading.cpu;
	if (!event && !reading.id)
		event = tool_event_of(counters,
				      cpu * counters->maps.threads.count + reading.thread);
	if (!event)
		return error_new("no event has its id, %" PRIu64, reading.id);
	if (cpu >= cpus->count || reading.thread >= counters->maps.threads.count)
		return error_new("its CPU or its thread is not in the maps");

	struct counter_cell *cell = &cells_of(counters, event)[reading.thread * cpus->count + cpu];

	cell->latest = reading.count;
	cell->is_read = true;
	return NULL;
}

static void add_cell_rows(struct counters *counters, const struct event *event)
{
	const struct counter_cell *cell = cells_of(counters, event);
	counted_cpus own = { 0 };

	if (event->cpu_map.size)
		error_free(decode_cpu_map(cursor_over(event->cpu_map.data, event->cpu_map.size,
						      counters->session->header->swap),
					  &own));
	vec_each(place, &counters->cell_places)
		if (cell++->is_read || place->cpu < 0 || !own.count ||
		    find_cpu(&own, place->cpu) < own.count)
			vec_push(&counters->cell_rows,
				 (struct counter_row){ event, place, .cpu_count = 1 });
	vec_free(&own);
}

static struct counter_cell *cell_of_row(const struct counters *counters,
					const struct counter_row *row)
{
	return &cells_of(counters, row->event)[row->place - counters->cell_places.items];
}

/* `sum_of_place` maps the places of cells to those of sums. */
static void add_rows(struct counters *counters, const struct event *event,
		     const uint32_t *sum_of_place)
{
	const struct counter_place *places = counters->cell_places.items;
	autofree uint32_t *cpu_counts = xcalloc(counters->sum_places.count, sizeof(uint32_t));
	autofree uint32_t *row_of_sum = xcalloc(counters->sum_places.count, sizeof(uint32_t));
	size_t first = counters->cell_rows.count;
	bool is_by_thread = counters->round.aggregation == AGGREGATE_BY_THREAD;
	uint32_t threads = is_by_thread ? 1 : (uint32_t)counters->maps.threads.count;

	add_cell_rows(counters, event);
	for (size_t i = first; i < counters->cell_rows.count; i++)
		cpu_counts[sum_of_place[counters->cell_rows.items[i].place - places]]++;
	for (size_t sum = 0; sum < counters->sum_places.count; sum++) {
		row_of_sum[sum] = (uint32_t)counters->sum_rows.count;
		if (cpu_counts[sum])
			vec_push(&counters->sum_rows,
				 (struct counter_row){ event, &counters->sum_places.items[sum],
						       .cpu_count = cpu_counts[sum] / threads });
	}
	for (size_t i = first; i < counters->cell_rows.count; i++) {
		const struct counter_row *row = &counters->cell_rows.items[i];

		cell_of_row(counters, row)->sum = row_of_sum[sum_of_place[row->place - places]];
	}
}

static struct error *make_rows(struct counters *counters)
{
	autofree uint32_t *sum_of_place = xcalloc(counters->cell_places.count, sizeof(uint32_t));
	struct counter_round *round = &counters->round;

	round->config = &counters->config;
	TRY(places_of_sums(&counters->cell_places, round->aggregation, &counters->sum_places,
			   sum_of_place));
	if (round->aggregation == AGGREGATE_BY_CLUSTER &&
	    lacks_topology(counters, round->aggregation))
		return error_new("it does not say which CPUs form a cluster; -A shows each apart");
	vec_each(event, &counters->session->header->events)
		add_rows(counters, *event, sum_of_place);
	round->cells =
		(struct counter_table){ counters->cell_rows.items, counters->cell_rows.count,
					counters->cell_places.items, counters->cell_places.count };
	round->sums =
		(struct counter_table){ counters->sum_rows.items, counters->sum_rows.count,
					counters->sum_places.items, counters->sum_places.count };
	return NULL;
}

static uint64_t rise(uint64_t before, uint64_t after)
{
	return after > before ? after - before : 0;
}

uint64_t count_scaled(const struct count *count, bool scales)
{
	if (!scales || (count->running && count->running >= count->enabled))
		return count->value;
	if (!count->running)
		return 0;

	double value = (double)count->value * (double)count->enabled / (double)count->running;

	return value < (double)UINT64_MAX ? (uint64_t)value : UINT64_MAX;
}

static void count_add(struct count *sum, const struct count *count)
{
	sum->value += count->value;
	sum->enabled += count->enabled;
	sum->running += count->running;
}

static void update_rows(struct counters *counters)
{
	bool scales = counters->config.scales;

	vec_each(sum, &counters->sum_rows)
		*sum = (struct counter_row){ sum->event, sum->place, .cpu_count = sum->cpu_count };
	vec_each(row, &counters->cell_rows) {
		const struct counter_cell *cell = cell_of_row(counters, row);
		struct counter_row *sum = &counters->sum_rows.items[cell->sum];

		row->delta = (struct count){ rise(row->total.value, cell->latest.value),
					     rise(row->total.enabled, cell->latest.enabled),
					     rise(row->total.running, cell->latest.running) };
		row->total = cell->latest;
		row->scaled = count_scaled(&row->delta, scales);
		row->is_supported = cell->is_read;
		count_add(&sum->total, &row->total);
		count_add(&sum->delta, &row->delta);
		sum->scaled += row->scaled;
		sum->is_supported |= row->is_supported;
	}
	/* As perf does: a grand total is scaled as a whole, and any other sum cell by cell. */
	if (counters->round.aggregation == AGGREGATE_ALL)
		vec_each(sum, &counters->sum_rows)
			sum->scaled = count_scaled(&sum->delta, scales);
}

/* perf 7.2 can store 0 for a time that it never took. The round's end has one of those. */
static void correct_tool_events(struct counters *counters)
{
	uint64_t time = counters->round.end.time;

	vec_each(event, &counters->session->header->events) {
		const struct perf_event_attr *attr = &(*event)->attr;
		struct counter_cell *cell = cells_of(counters, *event);

		if (attr->type != TOOL_EVENT_TYPE || !cell->is_read || cell->latest.value)
			continue;
		if (attr->config == TOOL_EVENT_DURATION)
			cell->latest = (struct count){ time, time, time };
		else if (cell->latest.enabled == 1)
			cell->latest = (struct count){ 0 };
	}
}

static struct error *take_round_end(struct counters *counters, struct cursor body)
{
	uint64_t before = counters->round.end.time;

	TRY(decode_counter_round_end(body, &counters->round.end));
	counters->round.duration = rise(before, counters->round.end.time);
	counters->tool = NULL;
	if (!counters->cells)
		return make_cells(counters);
	correct_tool_events(counters);
	return NULL;
}

static struct error *take_config(struct counters *counters, struct cursor body)
{
	const struct header *header = counters->session->header;
	size_t size = cursor_left(&body);

	counters->config = (struct counter_config){ 0 };
	free(counters->config_record);
	counters->config_record = xmemdup(body.pos, size);
	return decode_counter_config(cursor_over(counters->config_record, size, header->swap),
				     header, &counters->config);
}

static struct error *take_record(struct counters *counters, const struct record *record)
{
	struct cursor body = record_body(record);

	if (record->type == RECORD_STAT)
		return take_reading(counters, body);
	if (record->type == RECORD_STAT_ROUND)
		return take_round_end(counters, body);
	if (counters->cells)
		return error_new("it comes after the counts have begun");
	if (record->type == RECORD_THREAD_MAP)
		return decode_thread_map(body, &counters->maps.threads);
	if (record->type == RECORD_STAT_CONFIG)
		return take_config(counters, body);
	counters->maps.cpus.count = counters->maps.clusters.count = 0;
	decode_cpu_clusters(body, &counters->maps.clusters);
	return decode_cpu_map(body, &counters->maps.cpus);
}

static struct error *deliver_round(struct counters *counters)
{
	struct error *error = counters->round.number ? NULL : make_rows(counters);

	if (error)
		return error_wrap(error, "%s", counters->session->header->name);
	update_rows(counters);
	TRY(counters->options.take_round(counters->options.self, &counters->round));
	counters->round.number++;
	return NULL;
}

static bool wants_record(struct consumer *self, uint32_t type)
{
	return type >= RECORD_THREAD_MAP && type <= RECORD_STAT_ROUND;
}

static struct error *flush(struct consumer *self)
{
	const struct counters_options *options =
		&container_of(self, struct counters, consumer)->options;

	return options->flush ? options->flush(options->self) : NULL;
}

static struct error *take_batch(struct counters *counters, const struct batch *batch)
{
	for (size_t i = 0; i < batch->count; i++) {
		const struct record *record = &batch->samples[i].record;

		if (!wants_record(&counters->consumer, record->type))
			continue;

		struct error *error = take_record(counters, record);

		if (error)
			return error_wrap(error, "%s: damaged %s record",
					  counters->session->header->name,
					  record_type_name(record->type));
		if (record->type == RECORD_STAT_ROUND)
			TRY(deliver_round(counters));
	}
	return NULL;
}

static struct error *consume(struct consumer *self, const struct batch *batch, struct outbuf *out)
{
	struct error *error = take_batch(container_of(self, struct counters, consumer), batch);

	return error_first(error, flush(self));
}

static void free_counters(struct consumer *self)
{
	struct counters *counters = container_of(self, struct counters, consumer);

	free(counters->config_record);
	vec_free(&counters->maps.clusters);
	vec_free(&counters->maps.threads);
	vec_free(&counters->maps.cpus);
	vec_free(&counters->cell_places);
	vec_free(&counters->sum_places);
	free(counters->cells);
	vec_free(&counters->cell_rows);
	vec_free(&counters->sum_rows);
	free(counters);
}

struct consumer *counters_new(const struct session *session, const struct counters_options *options)
{
	struct counters *counters = xmalloc(sizeof(*counters));

	*counters = (struct counters){
		{ needs_no_samples, wants_record, .consume = consume, .finish = flush,
		  .free = free_counters, .stays_on_caller = true },
		session,
		*options,
		.config = { .aggregation = AGGREGATE_ALL, .scales = true },
	};
	return &counters->consumer;
}

bool filter_admits_place(const struct filter *filter, const struct counter_place *place)
{
	return filter_admits_cpu(filter, place->cpu) &&
	       filter_admits_thread(filter, &(struct thread){ place->tid, place->tid },
				    place->comm);
}
