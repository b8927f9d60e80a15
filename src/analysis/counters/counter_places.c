#include "analysis/counters/counter_places.h"

#include "capture/cpus.h"

static const struct counter_place everywhere = { -1, -1, -1, -1, -1, -1, "" };

static void skip_strings(struct cursor *feature)
{
	feature_each(feature)
		feature_string(feature);
}

static int32_t entry_at(struct cursor table, size_t index)
{
	cursor_take(&table, index * sizeof(uint32_t));

	int32_t entry = (int32_t)cursor_u32(&table);

	return table.overrun ? -1 : entry;
}

static void find_cores(const struct header *header, place_list *places)
{
	struct cursor feature = header_feature(header, FEATURE_CPU_TOPOLOGY);

	skip_strings(&feature); /* the CPUs of each socket */
	skip_strings(&feature); /* and of each core */

	struct cursor cores = cursor_slice(&feature, header->cpus_available * UINT64_C(8));

	skip_strings(&feature); /* and of each die */
	vec_each(place, places) {
		if (place->cpu < 0)
			continue;
		place->core = entry_at(cores, 2 * (size_t)place->cpu);
		place->socket = entry_at(cores, 2 * (size_t)place->cpu + 1);
		place->die = MAX(entry_at(feature, (size_t)place->cpu), 0);
	}
}

static int compare_cpus(const void *a, const void *b)
{
	return ORDER(((const struct counter_place *)a)->cpu,
		     ((const struct counter_place *)b)->cpu);
}

static void find_nodes(const struct header *header, place_list *places)
{
	struct cursor feature = header_feature(header, FEATURE_NUMA_TOPOLOGY);
	size_t unplaced = header->cpus_available;

	feature_each(&feature) {
		if (!unplaced)
			break;

		struct numa_node node = feature_numa_node(&feature);
		cpu_list cpus = { 0 };

		cpus_parse_recorded(node.cpus, &cpus);
		vec_each(cpu, &cpus) {
			struct counter_place *place =
				bsearch(&(struct counter_place){ .cpu = *cpu }, places->items,
					places->count, sizeof(*place), compare_cpus);

			if (place)
				place->node = (int32_t)node.number;
		}
		unplaced -= MIN(unplaced, cpus.count);
		vec_free(&cpus);
	}
}

void places_of_cells(const struct header *header, const counted_threads *threads,
		     const counted_cpus *cpus, place_list *cells)
{
	place_list places = { 0 };

	vec_each(cpu, cpus) {
		vec_push(&places, everywhere);
		vec_last(&places).cpu = *cpu;
	}
	if (!places.count)
		return;
	find_cores(header, &places);
	find_nodes(header, &places);
	vec_each(thread, threads) {
		vec_each(place, &places) {
			place->tid = thread->tid;
			place->comm = thread->comm;
			vec_push(cells, *place);
		}
	}
	vec_free(&places);
}

static struct counter_place holder_of(const struct counter_place *cell,
				      enum aggregation aggregation)
{
	struct counter_place place = everywhere;

	switch (aggregation) {
	case AGGREGATE_BY_THREAD:
		place.tid = cell->tid;
		place.comm = cell->comm;
		break;
	case AGGREGATE_BY_CPU:
		place.cpu = cell->cpu;
		break;
	case AGGREGATE_BY_NODE:
		place.node = cell->node;
		break;
	case AGGREGATE_BY_CORE:
		place.core = cell->core;
		__attribute__((fallthrough));
	case AGGREGATE_BY_DIE:
		place.die = cell->die;
		__attribute__((fallthrough));
	case AGGREGATE_BY_SOCKET:
		place.socket = cell->socket;
		break;
	default:
		break;
	}
	return place;
}

static int compare_places(const void *first, const void *second)
{
	const struct counter_place *a = first, *b = second;
	const int orders[] = { ORDER(a->tid, b->tid),	    ORDER(a->node, b->node),
			       ORDER(a->socket, b->socket), ORDER(a->die, b->die),
			       ORDER(a->core, b->core),	    ORDER(a->cpu, b->cpu) };

	for (size_t i = 0; i < ARRAY_SIZE(orders); i++)
		if (orders[i])
			return orders[i];
	return strcmp(a->comm, b->comm);
}

static struct error *check_divisible(const struct counter_place *cell, enum aggregation aggregation)
{
	if (aggregation == AGGREGATE_ALL)
		return NULL;
	if (aggregation == AGGREGATE_BY_THREAD)
		return cell->tid >= 0 ? NULL
				      : error_new("its counts are of whole CPUs, not of threads; "
						  "record with --per-thread");
	if (cell->cpu < 0)
		return error_new("its counts are of threads, not of CPUs; record with -a or -C");
	if ((aggregation == AGGREGATE_BY_NODE && cell->node < 0) ||
	    (aggregation != AGGREGATE_BY_NODE && aggregation != AGGREGATE_BY_CPU && cell->core < 0))
		return error_new("it does not say where CPU %" PRId32
				 " lies; -A shows each CPU apart",
				 cell->cpu);
	return NULL;
}

struct error *places_of_sums(const place_list *cells, enum aggregation aggregation,
			     place_list *sums, uint32_t *sum_of_cell)
{
	vec_each(cell, cells) {
		TRY(check_divisible(cell, aggregation));
		vec_push(sums, holder_of(cell, aggregation));
	}
	vec_sort_distinct(sums, compare_places);
	vec_each(cell, cells) {
		struct counter_place holder = holder_of(cell, aggregation);
		const struct counter_place *sum =
			bsearch(&holder, sums->items, sums->count, sizeof(holder), compare_places);

		*sum_of_cell++ = (uint32_t)(sum - sums->items);
	}
	return NULL;
}
