#include "analysis/counters/counter_places.h"

#include "capture/cpus.h"

enum {
	MOST_CACHES = 8 /* of one CPU */
};

typedef VEC(struct counter_place *) place_pointers;

static const struct counter_place everywhere = { -1, -1, -1, -1, -1, -1, "", -1, -1, -1 };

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

/* Those of the places that a list of CPUs has. Each CPU in it is taken off `budget`. */
static void find_places(const place_list *places, struct bytes text, size_t *budget,
			place_pointers *found)
{
	cpu_list cpus = { 0 };

	found->count = 0;
	cpus_parse_recorded(text, &cpus);
	vec_each(cpu, &cpus) {
		struct counter_place *place =
			bsearch(&(struct counter_place){ .cpu = *cpu }, places->items,
				places->count, sizeof(*place), compare_cpus);

		if (place)
			vec_push(found, place);
	}
	*budget -= MIN(*budget, cpus.count);
	vec_free(&cpus);
}

static void find_nodes(const struct header *header, place_list *places)
{
	struct cursor feature = header_feature(header, FEATURE_NUMA_TOPOLOGY);
	size_t unplaced = header->cpus_available;
	place_pointers found = { 0 };

	feature_each(&feature) {
		if (!unplaced)
			break;

		struct numa_node node = feature_numa_node(&feature);

		find_places(places, node.cpus, &unplaced, &found);
		vec_each(place, &found)
			(*place)->node = (int32_t)node.number;
	}
	vec_free(&found);
}

static void find_caches(const struct header *header, unsigned wanted_level, place_list *places)
{
	struct cursor feature = header_feature(header, FEATURE_CACHE);
	size_t budget = (size_t)header->cpus_available * MOST_CACHES;
	place_pointers found = { 0 };

	cursor_u32(&feature); /* the version */
	feature_each(&feature) {
		int32_t level = (int32_t)cursor_u32(&feature);

		cursor_take(&feature, 3 * sizeof(uint32_t)); /* line size, sets and ways */
		feature_string(&feature);		     /* its type */
		feature_string(&feature);		     /* and size */

		struct bytes cpus = feature_string(&feature);

		if (!budget || (wanted_level && (unsigned)level != wanted_level))
			continue;

		autofree char *text = xstrndup(cpus.size ? (const char *)cpus.data : "", cpus.size);

		find_places(places, cpus, &budget, &found);
		vec_each(place, &found) {
			if (level > (*place)->cache_level) {
				(*place)->cache_level = level;
				(*place)->cache = (int32_t)strtol(text, NULL, 10);
			}
		}
	}
	vec_free(&found);
}

void places_of_cells(const struct header *header, const struct counted_maps *maps,
		     enum aggregation aggregation, place_list *cells)
{
	place_list places = { 0 };

	for (size_t i = 0; i < maps->cpus.count; i++) {
		vec_push(&places, everywhere);
		vec_last(&places).cpu = maps->cpus.items[i];
		if (i < maps->clusters.count)
			vec_last(&places).cluster = maps->clusters.items[i];
	}
	if (!places.count)
		return;
	find_cores(header, &places);
	find_nodes(header, &places);
	if (aggregation_is_by_cache(aggregation))
		find_caches(header, aggregation_cache_level(aggregation), &places);
	vec_each(thread, &maps->threads) {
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
	case AGGREGATE_AS_RECORDED:
	case AGGREGATE_ALL:
		return place;
	case AGGREGATE_BY_THREAD:
		place.tid = cell->tid;
		place.comm = cell->comm;
		return place;
	case AGGREGATE_BY_NODE:
		place.node = cell->node;
		return place;
	case AGGREGATE_BY_SOCKET:
		place.socket = cell->socket;
		return place;
	case AGGREGATE_BY_CPU: /* It keeps its core, for events that are summed by that. */
		place.cpu = cell->cpu;
		__attribute__((fallthrough));
	case AGGREGATE_BY_CORE:
		place.core = cell->core;
		break;
	case AGGREGATE_BY_CLUSTER:
		place.cluster = cell->cluster;
		break;
	case AGGREGATE_BY_L1 ... AGGREGATE_BY_LAST_CACHE:
		place.cache_level = cell->cache_level;
		place.cache = cell->cache;
		break;
	case AGGREGATE_BY_DIE:
		break;
	}
	place.die = cell->die;
	place.socket = cell->socket;
	return place;
}

static int compare_places(const void *first, const void *second)
{
	const struct counter_place *a = first, *b = second;
	const int orders[] = { ORDER(a->tid, b->tid),	  ORDER(a->cpu, b->cpu),
			       ORDER(a->node, b->node),	  ORDER(a->socket, b->socket),
			       ORDER(a->die, b->die),	  ORDER(a->cluster, b->cluster),
			       ORDER(a->cache, b->cache), ORDER(a->cache_level, b->cache_level),
			       ORDER(a->core, b->core) };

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
	if (aggregation_is_by_cache(aggregation) && cell->cache_level < 0)
		return error_new("it tells of no such cache for CPU %" PRId32
				 "; -A shows each CPU apart",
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
