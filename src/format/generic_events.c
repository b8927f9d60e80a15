#include "format/generic_events.h"

#include <strings.h>

#include "base/memory.h"
#include "base/text.h"

#define HARDWARE(name) PERF_TYPE_HARDWARE, PERF_COUNT_HW_##name
#define SOFTWARE(name) PERF_TYPE_SOFTWARE, PERF_COUNT_SW_##name

const struct generic_event generic_events[] = {
	{ HARDWARE(BRANCH_INSTRUCTIONS), "branch-instructions", "branches", true },
	{ HARDWARE(BRANCH_MISSES), "branch-misses" },
	{ HARDWARE(BUS_CYCLES), "bus-cycles" },
	{ HARDWARE(CACHE_MISSES), "cache-misses" },
	{ HARDWARE(CACHE_REFERENCES), "cache-references" },
	{ HARDWARE(CPU_CYCLES), "cpu-cycles", "cycles", true },
	{ HARDWARE(INSTRUCTIONS), "instructions" },
	{ HARDWARE(REF_CPU_CYCLES), "ref-cycles" },
	{ HARDWARE(STALLED_CYCLES_BACKEND), "stalled-cycles-backend", "idle-cycles-backend" },
	{ HARDWARE(STALLED_CYCLES_FRONTEND), "stalled-cycles-frontend", "idle-cycles-frontend" },
	{ SOFTWARE(ALIGNMENT_FAULTS), "alignment-faults" },
	{ SOFTWARE(BPF_OUTPUT), "bpf-output" },
	{ SOFTWARE(CGROUP_SWITCHES), "cgroup-switches" },
	{ SOFTWARE(CONTEXT_SWITCHES), "context-switches", "cs" },
	{ SOFTWARE(CPU_CLOCK), "cpu-clock" },
	{ SOFTWARE(CPU_MIGRATIONS), "cpu-migrations", "migrations" },
	{ SOFTWARE(DUMMY), "dummy" },
	{ SOFTWARE(EMULATION_FAULTS), "emulation-faults" },
	{ SOFTWARE(PAGE_FAULTS_MAJ), "major-faults" },
	{ SOFTWARE(PAGE_FAULTS_MIN), "minor-faults" },
	{ SOFTWARE(PAGE_FAULTS), "page-faults", "faults" },
	{ SOFTWARE(TASK_CLOCK), "task-clock" },
	{ 0 },
};

enum {
	SPELLINGS = 5,
	LOADS = 1 << PERF_COUNT_HW_CACHE_OP_READ,
	STORES = 1 << PERF_COUNT_HW_CACHE_OP_WRITE,
	PREFETCHES = 1 << PERF_COUNT_HW_CACHE_OP_PREFETCH,
	RAW_DIGITS = 16,
};

/* A part of a cache event's name. Each table is in the kernel's order. */
struct cache_event_word {
	const char *spellings[SPELLINGS];
	unsigned operations; /* that a cache has */
};

static const struct cache_event_word caches[PERF_COUNT_HW_CACHE_MAX] = {
	{ { "L1-dcache", "l1-d", "l1d", "L1-data" }, LOADS | STORES | PREFETCHES },
	{ { "L1-icache", "l1-i", "l1i", "L1-instruction" }, LOADS | PREFETCHES },
	{ { "LLC", "L2" }, LOADS | STORES | PREFETCHES },
	{ { "dTLB", "d-tlb", "Data-TLB" }, LOADS | STORES | PREFETCHES },
	{ { "iTLB", "i-tlb", "Instruction-TLB" }, LOADS },
	{ { "branch", "bpu", "btb", "bpc" }, LOADS },
	{ { "node" }, LOADS | STORES | PREFETCHES },
};
static const struct cache_event_word operations[PERF_COUNT_HW_CACHE_OP_MAX] = {
	{ { "load", "loads", "read" } },
	{ { "store", "stores", "write" } },
	{ { "prefetch", "prefetches", "speculative-read", "speculative-load" } },
};
static const struct cache_event_word results[PERF_COUNT_HW_CACHE_RESULT_MAX] = {
	{ { "refs", "Reference", "ops", "access" } },
	{ { "misses", "miss" } },
};

/* Steps over the part that comes next, and its dash. Returns its index, or `otherwise`. */
static int take_part(const char **at, const struct cache_event_word *parts, int count,
		     int otherwise)
{
	for (int index = 0; index < count; index++) {
		for (const char *const *word = parts[index].spellings; *word; word++) {
			size_t length = strlen(*word);

			if (strncasecmp(*at, *word, length) != 0)
				continue;
			const char *end = *at + length;

			if (!*end || (*end == '-' && end[1])) {
				*at = end + (*end == '-');
				return index;
			}
		}
	}
	return otherwise;
}

static bool encode_cache_event(const char *name, struct perf_event_attr *attr)
{
	int cache = take_part(&name, caches, ARRAY_SIZE(caches), -1);
	int operation = take_part(&name, operations, ARRAY_SIZE(operations), 0);
	int result = take_part(&name, results, ARRAY_SIZE(results), 0);

	if (cache < 0 || *name || !(caches[cache].operations & 1U << operation))
		return false;
	attr->type = PERF_TYPE_HW_CACHE;
	attr->config = cache_event_config((unsigned)cache, (unsigned)operation, (unsigned)result);
	return true;
}

static bool encode_raw_event(const char *name, struct perf_event_attr *attr)
{
	if (*name++ != 'r')
		return false;
	name += starts_with(name, "0x") ? 2 : 0;

	size_t digits = strspn(name, "0123456789abcdefABCDEF");

	if (!digits || digits > RAW_DIGITS || name[digits])
		return false;
	attr->type = PERF_TYPE_RAW;
	attr->config = strtoull(name, NULL, 16);
	return true;
}

bool generic_event_encode(const char *name, struct perf_event_attr *attr)
{
	for (const struct generic_event *event = generic_events; event->name; event++) {
		if (!strcmp(name, event->name) || (event->alias && !strcmp(name, event->alias))) {
			attr->type = event->type;
			attr->config = event->config;
			return true;
		}
	}
	return encode_cache_event(name, attr) || encode_raw_event(name, attr);
}

static char *cache_event_name(uint64_t config)
{
	uint8_t cache = config, operation = config >> 8, result = config >> 16;

	if (cache >= ARRAY_SIZE(caches) || operation >= ARRAY_SIZE(operations) ||
	    result >= ARRAY_SIZE(results))
		return NULL;

	const char *prefix = caches[cache].spellings[0];
	const char *const *words = operations[operation].spellings;

	return result ? xasprintf("%s-%s-misses", prefix, words[0])
		      : xasprintf("%s-%s", prefix, words[1]);
}

char *generic_event_name(uint32_t type, uint64_t config)
{
	if (type == PERF_TYPE_HW_CACHE)
		return cache_event_name(config);
	if (type == PERF_TYPE_HARDWARE)
		config &= PERF_HW_EVENT_MASK;
	for (const struct generic_event *event = generic_events; event->name; event++)
		if (event->type == type && event->config == config)
			return xstrdup(event->is_shown_by_alias ? event->alias : event->name);
	return NULL;
}
