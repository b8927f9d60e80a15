#include "capture/inventory.h"

#include "base/spelling.h"
#include "capture/pmu.h"
#include "capture/tool_events.h"
#include "capture/tracefs.h"
#include "capture/vendor_events.h"
#include "format/generic_events.h"

enum {
	LETTERS_PER_MISTAKE = 4,
	MOST_MISTAKES = 4,
};

static void take_names(inventory *events, name_list names)
{
	vec_each(name, &names)
		vec_push(events, (struct known_event){ *name });
	vec_free(&names);
}

static void add_generic(inventory *events, uint32_t type)
{
	for (const struct generic_event *event = generic_events; event->name; event++)
		if (event->type == type)
			vec_push(events,
				 (struct known_event){ xstrdup(event->name), event->alias });
}

/* Not every cache has every operation. */
static void add_cache_event(inventory *events, uint64_t config)
{
	autofree char *name = generic_event_name(PERF_TYPE_HW_CACHE, config);

	if (generic_event_encode(name, &(struct perf_event_attr){ 0 }))
		vec_push(events, (struct known_event){ xstrdup(name) });
}

static void add_cache_events(inventory *events)
{
	for (unsigned cache = 0; cache < PERF_COUNT_HW_CACHE_MAX; cache++)
		for (unsigned operation = 0; operation < PERF_COUNT_HW_CACHE_OP_MAX; operation++)
			for (unsigned result = PERF_COUNT_HW_CACHE_RESULT_MAX; result--;)
				add_cache_event(events,
						cache_event_config(cache, operation, result));
}

static void add_pmu_events(inventory *events)
{
	scoped(names_free) name_list pmus = pmu_names();

	vec_each(pmu, &pmus) {
		scoped(names_free) name_list names = pmu_event_names(*pmu);

		vec_each(name, &names)
			vec_push(events, (struct known_event){ xasprintf("%s/%s/", *pmu, *name) });
	}
}

struct error *inventory_add(inventory *events, enum event_kind kind)
{
	name_list names = { 0 };
	struct error *error = NULL;

	if (kind == KIND_HARDWARE || kind == KIND_SOFTWARE)
		add_generic(events,
			    kind == KIND_HARDWARE ? PERF_TYPE_HARDWARE : PERF_TYPE_SOFTWARE);
	else if (kind == KIND_TOOL)
		for (enum tool_event tool = TOOL_DURATION; tool < TOOL_COUNT; tool++)
			vec_push(&names, xstrdup(tool_event_names[tool]));
	else if (kind == KIND_PMU)
		add_pmu_events(events);
	else if (kind == KIND_CACHE)
		add_cache_events(events);
	else if (kind == KIND_VENDOR)
		names = vendor_event_names();
	else
		error = tracefs_match("*", "*", &names);
	take_names(events, names);
	return error;
}

void inventory_free(inventory *events)
{
	vec_each(event, events)
		free(event->name);
	vec_free(events);
}

/* A tracepoint is also near to its name without its system. */
static size_t distance_to(const char *mistyped, const char *name)
{
	const char *colon = strchr(name, ':');
	size_t whole = edit_distance(mistyped, name);

	return colon ? MIN(whole, edit_distance(mistyped, colon + 1) + 1) : whole;
}

char *inventory_suggest(const char *mistyped)
{
	scoped(inventory_free) inventory events = { 0 };
	size_t length = strlen(mistyped);
	size_t nearest = MIN(length / LETTERS_PER_MISTAKE + 1, MOST_MISTAKES) + 1;
	const char *best = NULL;

	if (length > LONGEST_MISTYPED)
		return NULL;
	for (enum event_kind kind = 0; kind < KIND_COUNT; kind++)
		error_free(inventory_add(&events, kind));
	vec_each(event, &events) {
		const char *const names[] = { event->name, event->alias };

		for (size_t i = 0; i < ARRAY_SIZE(names) && names[i]; i++) {
			size_t distance = distance_to(mistyped, names[i]);

			if (distance < nearest) {
				nearest = distance;
				best = names[i];
			}
		}
	}
	return best ? xstrdup(best) : NULL;
}
