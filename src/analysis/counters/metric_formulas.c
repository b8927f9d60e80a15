#include "analysis/counters/metric_formulas.h"

#include "base/outbuf.h"
#include "format/generic_events.h"

_Static_assert(ROLE_COUNT <= 64, "a set of roles is one word");

#define SOFTWARE(name) PERF_TYPE_SOFTWARE, PERF_COUNT_SW_##name
#define HARDWARE(name) PERF_TYPE_HARDWARE, PERF_COUNT_HW_##name
#define LOADS(cache) PERF_TYPE_HW_CACHE, PERF_COUNT_HW_CACHE_##cache
#define PREFETCHES(cache) LOADS(cache) | PERF_COUNT_HW_CACHE_OP_PREFETCH << 8
#define MISSED (PERF_COUNT_HW_CACHE_RESULT_MISS << 16)

static const struct {
	const char *name;
	uint32_t type, config;
} role_events[ROLE_COUNT] = {
	[ROLE_ELAPSED] = { "duration_time" },
	[ROLE_CLOCK] = { "task-clock", SOFTWARE(TASK_CLOCK) },
	[ROLE_SWITCHES] = { "context-switches", SOFTWARE(CONTEXT_SWITCHES) },
	[ROLE_MIGRATIONS] = { "cpu-migrations", SOFTWARE(CPU_MIGRATIONS) },
	[ROLE_FAULTS] = { "page-faults", SOFTWARE(PAGE_FAULTS) },
	[ROLE_CYCLES] = { "cycles", HARDWARE(CPU_CYCLES) },
	[ROLE_INSTRUCTIONS] = { "instructions", HARDWARE(INSTRUCTIONS) },
	[ROLE_FRONTEND_STALLS] = { "stalled-cycles-frontend", HARDWARE(STALLED_CYCLES_FRONTEND) },
	[ROLE_BACKEND_STALLS] = { "stalled-cycles-backend", HARDWARE(STALLED_CYCLES_BACKEND) },
	[ROLE_BRANCHES] = { "branches", HARDWARE(BRANCH_INSTRUCTIONS) },
	[ROLE_BRANCH_MISSES] = { "branch-misses", HARDWARE(BRANCH_MISSES) },
	[ROLE_CACHE_REFERENCES] = { "cache-references", HARDWARE(CACHE_REFERENCES) },
	[ROLE_CACHE_MISSES] = { "cache-misses", HARDWARE(CACHE_MISSES) },
	[ROLE_L1D_LOADS] = { "L1-dcache-loads", LOADS(L1D) },
	[ROLE_L1D_MISSES] = { "L1-dcache-load-misses", LOADS(L1D) | MISSED },
	[ROLE_L1D_PREFETCHES] = { "L1-dcache-prefetches", PREFETCHES(L1D) },
	[ROLE_L1D_PREFETCH_MISSES] = { "L1-dcache-prefetch-misses", PREFETCHES(L1D) | MISSED },
	[ROLE_L1I_LOADS] = { "L1-icache-loads", LOADS(L1I) },
	[ROLE_L1I_MISSES] = { "L1-icache-load-misses", LOADS(L1I) | MISSED },
	[ROLE_LLC_LOADS] = { "LLC-loads", LOADS(LL) },
	[ROLE_LLC_MISSES] = { "LLC-load-misses", LOADS(LL) | MISSED },
	[ROLE_DTLB_LOADS] = { "dTLB-loads", LOADS(DTLB) },
	[ROLE_DTLB_MISSES] = { "dTLB-load-misses", LOADS(DTLB) | MISSED },
	[ROLE_ITLB_LOADS] = { "iTLB-loads", LOADS(ITLB) },
	[ROLE_ITLB_MISSES] = { "iTLB-load-misses", LOADS(ITLB) | MISSED },
	[ROLE_RETIRING] = { "topdown-retiring" },
	[ROLE_BAD_SPECULATION] = { "topdown-bad-spec" },
	[ROLE_FRONTEND_BOUND] = { "topdown-fe-bound" },
	[ROLE_BACKEND_BOUND] = { "topdown-be-bound" },
	[ROLE_HEAVY_OPERATIONS] = { "topdown-heavy-ops" },
	[ROLE_MISPREDICTS] = { "topdown-br-mispredict" },
	[ROLE_FETCH_LATENCY] = { "topdown-fetch-lat" },
	[ROLE_MEMORY_BOUND] = { "topdown-mem-bound" },
	[ROLE_TOTAL_SLOTS] = { "topdown-total-slots" },
	[ROLE_SLOTS_RETIRED] = { "topdown-slots-retired" },
	[ROLE_SLOTS_ISSUED] = { "topdown-slots-issued" },
	[ROLE_FETCH_BUBBLES] = { "topdown-fetch-bubbles" },
	[ROLE_RECOVERY_BUBBLES] = { "topdown-recovery-bubbles" },
	[ROLE_TRANSACTION_CYCLES] = { "cycles-t" },
	[ROLE_COMMITTED_CYCLES] = { "cycles-ct" },
	[ROLE_TRANSACTIONS] = { "tx-start" },
	[ROLE_ELISIONS] = { "el-start" },
};

const char *role_event_name(enum metric_role role)
{
	return role_events[role].name;
}

static bool is_word(const char *text, size_t length, const char *word)
{
	return length == strlen(word) && !strncasecmp(text, word, length);
}

enum metric_role role_of_event(const struct event *event)
{
	const char *slash = strchr(event->name, '/'), *name = slash ? slash + 1 : event->name;
	size_t length = strcspn(name, ",/: ");

	if (event_is_software(event, PERF_COUNT_SW_CPU_CLOCK))
		return ROLE_CLOCK;
	for (enum metric_role role = ROLE_CLOCK; role < ROLE_COUNT; role++)
		if (role_is_listed_by_pmu(role)
			    ? is_word(name, length, role_events[role].name)
			    : role_events[role].type == event->attr.type &&
				      role_events[role].config == (uint32_t)event->attr.config)
			return role;
	return ROLE_NONE;
}

/* clang-format off */
#define OVER(name, group, description, role, base, factor, unit, kind) \
	{ name, group, description, ROLE_##role, { ROLE_##role }, { ROLE_##base }, factor, unit, \
	  unit "  " name, kind }
#define RATE(name, description, role, unit) \
	OVER(name, "Default", description, role, CLOCK, 1e9, unit, METRIC_TENTHS)
#define MISS_RATE(name, group, what, role, base) \
	OVER(name, group, "the share of " what " that missed", role, base, 100, "%", METRIC_TENTHS)
#define IDLE(name, description, role) \
	{ name, "Default", description, ROLE_##role, { ROLE_##role }, { ROLE_CYCLES }, 1, "", name, \
	  METRIC_HUNDREDTHS }
#define SLOT_SHARE(name, group, description, label, role, below, ...) \
	{ name, group, "the share of issue slots " description, ROLE_##role, { __VA_ARGS__ }, \
	  { below }, 100, "%", "%  " name, METRIC_TENTHS, label, METRIC_COARSE_PERCENT }
/* The kernel rounds each of the four to a 255th of the slots, so their sum is the whole. */
#define ALL_SLOTS ROLE_RETIRING, ROLE_BAD_SPECULATION, ROLE_FRONTEND_BOUND, ROLE_BACKEND_BOUND
#define LEVEL_1(name, description, label, role, old_label, old_role, ...) \
	SLOT_SHARE(name, "TopdownL1", description, label, role, ALL_SLOTS, ROLE_##role), \
	SLOT_SHARE(name, "TopdownL1", description, old_label, old_role, ROLE_TOTAL_SLOTS, \
		   __VA_ARGS__)
#define LEVEL_2(name, description, label, role, ...) \
	SLOT_SHARE(name, "TopdownL2", description, label, role, ALL_SLOTS, __VA_ARGS__)
#define TRANSACTION_SHARE(name, description, label, role, ...) \
	{ name, "transaction", description, ROLE_##role, { __VA_ARGS__ }, { ROLE_CYCLES }, 100, \
	  "%", "%  " name, METRIC_TENTHS, label, METRIC_PERCENT }
#define TRANSACTION_LENGTH(name, description, label, role) \
	{ name, "transaction", description, ROLE_##role, { ROLE_TRANSACTION_CYCLES }, \
	  { ROLE_##role }, 1, label, label "  " name, METRIC_TENTHS, label, METRIC_WHOLE }

const struct metric_formula metric_formulas[] = {
	OVER("CPUs_utilized", "Default", "CPU time over the time that passed", CLOCK, ELAPSED, 1,
	     "CPUs", METRIC_HUNDREDTHS),
	RATE("cs_per_second", "context switches in a second of CPU time", SWITCHES, "cs/sec"),
	RATE("migrations_per_second", "moves to another CPU in a second of CPU time", MIGRATIONS,
	     "migrations/sec"),
	RATE("page_faults_per_second", "page faults in a second of CPU time", FAULTS, "faults/sec"),
	OVER("cycles_frequency", "Default", "cycles in a nanosecond of CPU time", CYCLES, CLOCK, 1,
	     "GHz", METRIC_HUNDREDTHS),
	OVER("insn_per_cycle", "Default", "instructions in a cycle", INSTRUCTIONS, CYCLES, 1,
	     "instructions", METRIC_HUNDREDTHS),
	IDLE("frontend_cycles_idle", "the fraction of cycles stalled in the front end",
	     FRONTEND_STALLS),
	IDLE("backend_cycles_idle", "the fraction of cycles stalled in the back end",
	     BACKEND_STALLS),
	{ "stalled_cycles_per_instruction", "Default",
	  "stalls for each instruction, in whichever end has more", ROLE_INSTRUCTIONS,
	  { ROLE_FRONTEND_STALLS, ROLE_BACKEND_STALLS }, { ROLE_INSTRUCTIONS }, 1, "",
	  "stalled_cycles_per_instruction", METRIC_HUNDREDTHS, .takes_largest = true },
	OVER("branch_frequency", "Default", "branches in a microsecond of CPU time", BRANCHES, CLOCK,
	     1e3, "M/sec", METRIC_TENTHS),
	MISS_RATE("branch_miss_rate", "Default", "branch predictions", BRANCH_MISSES, BRANCHES),
	MISS_RATE("l1d_miss_rate", "Default2", "loads from the first data cache", L1D_MISSES,
		  L1D_LOADS),
	MISS_RATE("llc_miss_rate", "Default2", "loads from the last cache", LLC_MISSES, LLC_LOADS),
	MISS_RATE("l1i_miss_rate", "Default3", "loads from the instruction cache", L1I_MISSES,
		  L1I_LOADS),
	MISS_RATE("dtlb_miss_rate", "Default3", "look-ups in the data TLB", DTLB_MISSES, DTLB_LOADS),
	MISS_RATE("itlb_miss_rate", "Default3", "look-ups in the instruction TLB", ITLB_MISSES,
		  ITLB_LOADS),
	MISS_RATE("l1_prefetch_miss_rate", "Default4", "prefetches into the first data cache",
		  L1D_PREFETCH_MISSES, L1D_PREFETCHES),

	LEVEL_1("tma_retiring", "that did useful work", "Retiring", RETIRING,
		"retiring", SLOTS_RETIRED, ROLE_SLOTS_RETIRED),
	LEVEL_1("tma_bad_speculation", "lost to wrong guesses", "Bad Speculation", BAD_SPECULATION,
		"bad speculation", RECOVERY_BUBBLES,
		ROLE_SLOTS_ISSUED, -ROLE_SLOTS_RETIRED, ROLE_RECOVERY_BUBBLES),
	LEVEL_1("tma_frontend_bound", "that the front end left empty", "Frontend Bound",
		FRONTEND_BOUND, "frontend bound", FETCH_BUBBLES, ROLE_FETCH_BUBBLES),
	LEVEL_1("tma_backend_bound", "that the back end could not take", "Backend Bound",
		BACKEND_BOUND, "backend bound", SLOTS_ISSUED,
		ROLE_TOTAL_SLOTS, -ROLE_SLOTS_ISSUED, -ROLE_FETCH_BUBBLES, -ROLE_RECOVERY_BUBBLES),
	LEVEL_2("tma_heavy_operations", "that retired instructions of several operations",
		"Heavy Operations", HEAVY_OPERATIONS, ROLE_HEAVY_OPERATIONS),
	LEVEL_2("tma_light_operations", "that retired instructions of one operation",
		"Light Operations", HEAVY_OPERATIONS, ROLE_RETIRING, -ROLE_HEAVY_OPERATIONS),
	LEVEL_2("tma_branch_mispredicts", "lost to mispredicted branches", "Branch Mispredict",
		MISPREDICTS, ROLE_MISPREDICTS),
	LEVEL_2("tma_machine_clears", "lost to other flushes of the pipeline", "Machine Clears",
		MISPREDICTS, ROLE_BAD_SPECULATION, -ROLE_MISPREDICTS),
	LEVEL_2("tma_fetch_latency", "in which the front end gave nothing", "Fetch Latency",
		FETCH_LATENCY, ROLE_FETCH_LATENCY),
	LEVEL_2("tma_fetch_bandwidth", "in which the front end gave too little", "Fetch Bandwidth",
		FETCH_LATENCY, ROLE_FRONTEND_BOUND, -ROLE_FETCH_LATENCY),
	LEVEL_2("tma_memory_bound", "that waited for memory", "Memory Bound", MEMORY_BOUND,
		ROLE_MEMORY_BOUND),
	LEVEL_2("tma_core_bound", "that waited for execution units", "Core Bound", MEMORY_BOUND,
		ROLE_BACKEND_BOUND, -ROLE_MEMORY_BOUND),

	TRANSACTION_SHARE("tsx_transactional_cycles", "the share of cycles in transactions",
			  "transactional cycles", TRANSACTION_CYCLES, ROLE_TRANSACTION_CYCLES),
	TRANSACTION_SHARE("tsx_aborted_cycles", "the share of cycles in aborted transactions",
			  "aborted cycles", COMMITTED_CYCLES, ROLE_TRANSACTION_CYCLES,
			  -ROLE_COMMITTED_CYCLES),
	TRANSACTION_LENGTH("tsx_cycles_per_transaction", "transactional cycles for each transaction",
			   "cycles / transaction", TRANSACTIONS),
	TRANSACTION_LENGTH("tsx_cycles_per_elision", "transactional cycles for each elided lock",
			   "cycles / elision", ELISIONS),
	{ 0 },
};
/* clang-format on */

uint64_t formula_roles(const struct metric_formula *formula)
{
	uint64_t roles = 0;

	for (size_t i = 0; i < FORMULA_TERMS; i++)
		roles |= UINT64_C(1) << abs(formula->above[i]) | UINT64_C(1) << formula->below[i];
	return roles & ~(UINT64_C(1) << ROLE_NONE | UINT64_C(1) << ROLE_ELAPSED);
}

bool formula_is_among(const struct metric_formula *formula, const char *names)
{
	for (size_t length; *names; names += length + (names[length] == ',')) {
		length = strcspn(names, ",");
		if (is_word(names, length, formula->name) || is_word(names, length, formula->group))
			return true;
	}
	return false;
}

static void out_terms(struct outbuf *out, const int terms[FORMULA_TERMS], bool takes_largest)
{
	out_text(out, takes_largest ? "max(" : terms[1] ? "(" : "");
	for (size_t i = 0; i < FORMULA_TERMS && terms[i]; i++) {
		if (i)
			out_text(out, takes_largest ? ", " : terms[i] < 0 ? " - " : " + ");
		/* In perf's expressions a plain hyphen is a minus. */
		for (const char *at = role_events[abs(terms[i])].name; *at; at++)
			out_printf(out, "%s%c", *at == '-' ? "\\" : "", *at);
	}
	out_text(out, terms[1] ? ")" : "");
}

char *formula_text(const struct metric_formula *formula)
{
	struct outbuf out = { 0 };

	if (formula->factor != 1)
		out_printf(&out, "%.0f * ", formula->factor);
	out_terms(&out, formula->above, formula->takes_largest);
	out_text(&out, " / ");
	out_terms(&out, formula->below, false);
	outbuf_string(&out);
	return out.data;
}
