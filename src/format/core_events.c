#include "format/core_events.h"

#include <fnmatch.h>
#include <strings.h>

#include "base/text.h"

#define CORE_PMUS "@(cpu|cpu_core|cpu_atom|cpu_lowpower|armv[0-9]*|apple_*_pmu|cpum_cf)"

enum {
	LONGEST_PMU_NAME = 63,
	INTEL_CYCLES = 0x3c,
	INTEL_FIXED_CYCLES = 0x200,
	AMD_CYCLES = 0x76,
	ARM_CYCLES = 0x11,
};

/* A name reads PMU/TERMS/MODIFIERS, and perf 6.1's PMU/TERMS:MODIFIERS/. */
struct spelling {
	struct bytes pmu; /* empty if it names no core's */
	struct bytes terms, modifiers;
};

static bool is_core_pmu(struct bytes name)
{
	char text[LONGEST_PMU_NAME + 1] = "";

	if (!name.size || name.size > LONGEST_PMU_NAME)
		return false;
	memcpy(text, name.data, name.size);
	return !fnmatch(CORE_PMUS, text, FNM_EXTMATCH);
}

static struct bytes take_until(const char **text, const char *stops)
{
	struct bytes taken = { (const uint8_t *)*text, strcspn(*text, stops) };

	*text += taken.size;
	*text += strspn(*text, "/:");
	return taken;
}

static struct spelling spelling_of(const char *name)
{
	const char *rest = name;
	struct spelling spelling = { take_until(&rest, "/") };

	if (!is_core_pmu(spelling.pmu)) {
		spelling.pmu.size = 0;
		rest = name;
	}
	spelling.terms = take_until(&rest, "/:");
	spelling.modifiers = take_until(&rest, "/");
	return spelling;
}

static bool is_generic(const struct event *event)
{
	return event->attr.type == PERF_TYPE_HARDWARE || event->attr.type == PERF_TYPE_HW_CACHE;
}

/* The type of the core's PMU that the event was opened on, or 0 if it names none. */
static uint32_t core_pmu_of(const struct header *header, const struct event *event)
{
	struct cursor pmus = header_feature(header, FEATURE_PMU_MAPPINGS);
	uint32_t type = event->attr.type;

	if (is_generic(event))
		return (uint32_t)(event->attr.config >> 32);
	if (type < PERF_TYPE_MAX)
		return type == PERF_TYPE_RAW ? type : 0;
	if (spelling_of(event->name).pmu.size)
		return type;
	feature_each(&pmus) {
		uint32_t listed = cursor_u32(&pmus);
		struct bytes name = feature_string(&pmus);

		if (listed == type)
			return is_core_pmu(name) ? type : 0;
	}
	return 0;
}

static bool is_spelled_cycles(const struct event *event)
{
	static const char *const names[] = { "cycles", "cpu-cycles", "cpu_cycles" };
	const char *terms = (const char *)spelling_of(event->name).terms.data;
	size_t length = strcspn(terms, ",:/");

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		if (length == strlen(names[i]) && !strncasecmp(terms, names[i], length))
			return true;
	return false;
}

static bool is_code_of_cycles(const struct header *header, uint64_t code)
{
	const char *processor = header->cpu_id ?: "";

	if (starts_with(processor, "GenuineIntel"))
		return code == INTEL_CYCLES || code == INTEL_FIXED_CYCLES;
	if (starts_with(processor, "AuthenticAMD") || starts_with(processor, "HygonGenuine"))
		return code == AMD_CYCLES;
	return header->arch == ARCH_ARM64 && code == ARM_CYCLES;
}

bool event_counts_cycles(const struct header *header, const struct event *event)
{
	if (event->attr.type == PERF_TYPE_HARDWARE)
		return (uint32_t)event->attr.config == PERF_COUNT_HW_CPU_CYCLES;
	return !is_generic(event) && core_pmu_of(header, event) &&
	       (is_spelled_cycles(event) || is_code_of_cycles(header, event->attr.config));
}

/* The attr with no trace of its PMU, where it has such a form. */
static struct perf_event_attr generic_attr(const struct header *header, const struct event *event)
{
	struct perf_event_attr attr = event->attr;

	if (event_counts_cycles(header, event)) {
		attr.type = PERF_TYPE_HARDWARE;
		attr.config = PERF_COUNT_HW_CPU_CYCLES;
	} else if (is_generic(event)) {
		attr.config = (uint32_t)attr.config;
	}
	return attr;
}

/* A hash of what it counts. Kinds of core number one event differently, so its name decides. */
static uint64_t meaning_of(const struct header *header, const struct event *event)
{
	struct perf_event_attr attr = generic_attr(header, event);
	struct bytes terms = spelling_of(event->name).terms;
	const uint64_t generic[] = { attr.type, attr.config };
	bool has_generic_form = attr.type == PERF_TYPE_HARDWARE || is_generic(event);

	return hash_mix(has_generic_form ? hash_bytes(generic, sizeof(generic))
					 : hash_bytes(terms.data, terms.size),
			attr.exclude_user | attr.exclude_kernel << 1 | attr.exclude_host << 2);
}

bool events_differ_only_in_core(const struct header *header, const struct event *a,
				const struct event *b)
{
	uint32_t first = core_pmu_of(header, a), second = core_pmu_of(header, b);

	return first && second && first != second && meaning_of(header, a) == meaning_of(header, b);
}

static bool is_same_text(struct bytes a, struct bytes b)
{
	return a.size == b.size && !memcmp(a.data, b.data, a.size);
}

static char *joined_name(const struct event *joined, const struct event *second)
{
	struct spelling a = spelling_of(joined->name), b = spelling_of(second->name);

	if (!is_same_text(a.terms, b.terms))
		return event_default_name(&joined->attr, NULL);
	if (!a.pmu.size)
		return xstrdup(joined->name);
	return xasprintf("%.*s%s%.*s", (int)a.terms.size, (const char *)a.terms.data,
			 a.modifiers.size ? ":" : "", (int)a.modifiers.size,
			 (const char *)a.modifiers.data);
}

static const struct event *join(const struct header *header, const struct event *first,
				const struct event *second, struct arena *arena)
{
	struct event *joined = arena_copy(arena, first, sizeof(*first));

	joined->attr = generic_attr(header, first);

	autofree char *name = joined_name(joined, second);

	joined->name = arena_string(arena, name, strlen(name));
	return joined;
}

static struct joined_events list_events(const struct header *header, bool joins,
					struct arena *arena)
{
	size_t count = header->events.count;
	struct joined_events all = { arena_alloc(arena, count * sizeof(const struct event *)), 0,
				     arena_alloc(arena, count * sizeof(uint32_t)) };
	/* If a PMU has one event twice, its second goes with the second of each other PMU. */
	scoped(intmap_free) struct intmap firsts = { 0 }, repeats = { 0 };

	vec_each(each, &header->events) {
		struct event *event = *each;
		const struct event *first = NULL;
		uint32_t pmu = joins ? core_pmu_of(header, event) : 0;

		if (pmu) {
			uint64_t meaning = meaning_of(header, event), own = hash_mix(meaning, pmu);
			const struct event *last = intmap_put(&repeats, own, event);
			uint64_t key = hash_mix(~meaning, last ? all.places[last->index] + 1 : 0);

			first = intmap_get(&firsts, key);
			if (!first)
				intmap_put(&firsts, key, event);
		}

		uint32_t place = first ? all.places[first->index] : (uint32_t)all.count++;

		all.places[event->index] = place;
		all.items[place] = first ? join(header, first, event, arena) : event;
	}
	return all;
}

static bool chooses_one_kind(const struct header *header, struct joined_events all,
			     const char *chosen)
{
	if (spelling_of(chosen).pmu.size)
		return true;
	vec_each(event, &header->events)
		if (!strcmp((*event)->name, chosen) &&
		    strcmp(all.items[all.places[(*event)->index]]->name, chosen) != 0)
			return true;
	return false;
}

struct joined_events events_join_cores(const struct header *header, const char *chosen,
				       struct arena *arena)
{
	struct joined_events all = list_events(header, true, arena);

	return chosen && chooses_one_kind(header, all, chosen) ? list_events(header, false, arena)
							       : all;
}
