#include "analysis/counters/counter_sheet.h"

#include <math.h>

#include "format/generic_events.h"

/* Welford's method, which loses nothing to large counts that differ little. */
static void mean_add(struct mean *mean, double value)
{
	double deviation = value - mean->value;

	mean->value += deviation / (double)++mean->count;
	mean->squared_deviations += deviation * (value - mean->value);
}

double mean_error(const struct mean *mean)
{
	double count = (double)mean->count;

	return count < 2 ? 0 : sqrt(mean->squared_deviations / (count - 1) / count);
}

static bool share_a_pmu(const struct event *a, const struct event *b)
{
	return a->attr.type == b->attr.type && attr_core_kind(&a->attr) == attr_core_kind(&b->attr);
}

/* The same event on the PMU before comes just before it, or just as far into the group before. */
static uint32_t choose_entry(const struct counter_sheet *sheet, const struct event *event)
{
	uint32_t distance = MAX(event->leader->group_size, 1);

	if (distance > event->index)
		return event->index;

	const struct event *first =
		sheet->header->events.items[sheet->shown_as[event->index - distance]];
	bool is_same = first->scale == event->scale && !strcmp(first->name, event->name) &&
		       events_share_a_cgroup(first, event);

	return is_same && !share_a_pmu(first, event) ? first->index : event->index;
}

static size_t entry_count(const struct counter_sheet *sheet)
{
	return sheet->place_count * sheet->header->events.count;
}

static void find_first_of_cores(struct counter_sheet *sheet)
{
	struct intmap firsts = { 0 };

	sheet->first_of_core = xcalloc(sheet->place_count, sizeof(*sheet->first_of_core));
	for (size_t i = 0; i < sheet->place_count; i++) {
		const struct counter_place *place = &sheet->places[i];
		const int32_t core[] = { place->socket, place->die, place->core };
		uint64_t key = hash_bytes(core, sizeof(core));
		const uint32_t *first = place->core < 0 ? NULL : intmap_get(&firsts, key);

		sheet->first_of_core[i] = first ? *first : (uint32_t)i;
		intmap_put(&firsts, key, &sheet->first_of_core[i]);
	}
	intmap_free(&firsts);
}

void sheet_init(struct counter_sheet *sheet, const struct header *header,
		const struct counter_round *round)
{
	struct bytes names = round->config->metrics;
	autofree char *metrics = xstrndup(names.size ? (const char *)names.data : "", names.size);

	*sheet = (struct counter_sheet){ header, round->sums.places, round->sums.place_count,
					 .config = round->config };
	if (round->aggregation == AGGREGATE_BY_CPU && round->config->per_core.size)
		find_first_of_cores(sheet);
	sheet->entries = xcalloc(entry_count(sheet), sizeof(*sheet->entries));
	sheet->counts = xcalloc(entry_count(sheet), sizeof(*sheet->counts));
	sheet->enabled = xcalloc(entry_count(sheet), sizeof(*sheet->enabled));
	sheet->shown_as = xcalloc(header->events.count, sizeof(*sheet->shown_as));
	sheet->metrics = metric_plan_with(header, metrics);
	vec_each(event, &header->events)
		sheet->shown_as[(*event)->index] = choose_entry(sheet, *event);
}

void sheet_free(struct counter_sheet *sheet)
{
	free(sheet->entries);
	free(sheet->counts);
	free(sheet->enabled);
	free(sheet->shown_as);
	free(sheet->first_of_core);
	metric_plan_free(sheet->metrics);
}

void sheet_clear(struct counter_sheet *sheet)
{
	memset(sheet->entries, 0, entry_count(sheet) * sizeof(*sheet->entries));
	sheet->elapsed = (struct mean){ 0 };
}

static void add_row(struct counter_sheet *sheet, const struct counter_row *row,
		    const struct count *count, uint64_t scaled)
{
	size_t place = (size_t)(row->place - sheet->places);

	if (sheet_sums_per_core(sheet, row->event))
		place = sheet->first_of_core[place];

	size_t first = place * sheet->header->events.count;
	struct sheet_entry *entry = &sheet->entries[first + sheet->shown_as[row->event->index]];

	/* Kinds of core have different CPUs, but the boxes of a PMU are read on the same. */
	entry->pending_cpus =
		row->cpu_count + (attr_core_kind(&row->event->attr) ? entry->pending_cpus : 0);
	entry->cpu_count = MAX(entry->cpu_count, entry->pending_cpus);
	entry->is_supported |= row->is_supported;
	entry->enabled += count->enabled;
	entry->running += count->running;
	entry->pending += scaled;
	entry->was_enabled |= count->enabled != 0;
	entry->is_pending |= count->enabled && count->running;
}

/*
 * A round in which a counter found no room says nothing of its count, so it is left out of the
 * mean. One in which its threads never ran where it counts is a 0, if there is a mean at all.
 */
static void end_round(struct counter_sheet *sheet, uint64_t elapsed)
{
	mean_add(&sheet->elapsed, (double)elapsed);
	for (size_t i = 0; i < entry_count(sheet); i++) {
		struct sheet_entry *entry = &sheet->entries[i];

		if (entry->is_pending)
			mean_add(&entry->count, (double)entry->pending);
		entry->idle_rounds += !entry->was_enabled;
		for (; entry_is_counted(entry) && entry->idle_rounds; entry->idle_rounds--)
			mean_add(&entry->count, 0);
		entry->pending_cpus = 0;
		entry->pending = entry->is_pending = entry->was_enabled = false;
		sheet->enabled[i] = (double)entry->enabled;
		sheet->counts[i] = entry_is_counted(entry) ? entry->count.value : NAN;
	}
}

void sheet_add_round(struct counter_sheet *sheet, const struct counter_round *round,
		     uint64_t elapsed)
{
	for (size_t i = 0; i < round->sums.count; i++) {
		const struct counter_row *row = &round->sums.rows[i];

		add_row(sheet, row, &row->delta, row->scaled);
	}
	end_round(sheet, elapsed);
}

void sheet_set_totals(struct counter_sheet *sheet, const struct counter_round *round)
{
	sheet_clear(sheet);
	for (size_t i = 0; i < round->sums.count; i++) {
		const struct counter_row *row = &round->sums.rows[i];

		add_row(sheet, row, &row->total, count_scaled(&row->total, round->config->scales));
	}
	end_round(sheet, round->end.time);
}

size_t sheet_metrics(const struct counter_sheet *sheet, size_t place, const struct event *event,
		     struct metric metrics[MOST_METRICS])
{
	size_t first = place * sheet->header->events.count;

	return metrics_of_shares(sheet->metrics, event, &sheet->counts[first],
				 &sheet->enabled[first], sheet->elapsed.value, metrics);
}
