/* Event strings, against a sysfs and a tracefs that are made here. */
#include "support.h"

#include <ftw.h>
#include <linux/hw_breakpoint.h>
#include <stdio.h>
#include <sys/stat.h>

#include "capture/events.h"
#include "capture/inventory.h"

#define PMUS "bus/event_source/devices/"

static char root[] = "/tmp/dwell-events-XXXXXX";

static void put_file(const char *name, const char *text)
{
	autofree char *path = xasprintf("%s/%s", root, name);

	for (char *slash = path; (slash = strchr(slash + 1, '/')); *slash = '/') {
		*slash = '\0';
		mkdir(path, 0700);
	}

	FILE *file = fopen(path, "w");

	fprintf(file, "%s\n", text);
	fclose(file);
}

static int make_machine(void **state)
{
	static const char *const files[][2] = {
		{ PMUS "cpu/type", "4" },
		{ PMUS "cpu/format/event", "config:0-7,32-35" },
		{ PMUS "cpu/format/umask", "config:8-15" },
		{ PMUS "cpu/format/edge", "config:18" },
		{ PMUS "cpu/format/ldlat", "config1:0-15" },
		{ PMUS "cpu/format/far", "config3:0-7" },
		{ PMUS "cpu/events/mem-loads", "event=0xcd,umask=0x1,ldlat=3" },
		{ PMUS "uncore_imc_0/type", "20" },
		{ PMUS "uncore_imc_0/cpumask", "0,28" },
		{ PMUS "uncore_imc_0/events/reads", "config=0x304" },
		{ PMUS "uncore_imc_0/events/reads.scale", "6.103515625e-5" },
		{ PMUS "uncore_imc_0/events/reads.unit", "MiB" },
		{ PMUS "uncore_imc_1/type", "21" },
		{ PMUS "uncore_imc_1/events/reads", "config=0x304" },
		{ "hybrid/" PMUS "cpu_core/type", "4" },
		{ "hybrid/" PMUS "cpu_core/cpus", "0-3" },
		{ "hybrid/" PMUS "cpu_atom/type", "10" },
		{ "hybrid/" PMUS "cpu_atom/cpus", "4-5" },
		{ "events/sched/sched_switch/id", "300" },
		{ "events/sched/sched_waking/id", "301" },
		{ "events/sched/enable", "0" },
		{ "events/kmem/kfree/id", "400" },
	};

	if (!mkdtemp(root))
		return -1;
	for (size_t i = 0; i < ARRAY_SIZE(files); i++)
		put_file(files[i][0], files[i][1]);
	return setenv("SYSFS_PATH", root, 1) || setenv("TRACEFS_PATH", root, 1) ||
	       setenv("LIBPFM_FORCE_PMU", "skl", 1);
}

static int remove_file(const char *path, const struct stat *status, int type, struct FTW *walk)
{
	return remove(path);
}

static int remove_machine(void **state)
{
	return nftw(root, remove_file, 16, FTW_DEPTH | FTW_PHYS);
}

#define PARSED(list, text)                                                                         \
	scoped(events_free) struct event_list list = { 0 };                                        \
	assert_succeeds(events_parse(&(list), text))

static void names_give_their_numbers(void **state)
{
	static const struct {
		const char *text;
		uint32_t type;
		uint64_t config, config1;
	} cases[] = {
		{ "cycles", PERF_TYPE_HARDWARE, 0 },
		{ "branches:u", PERF_TYPE_HARDWARE, 4 },
		{ " cs ", PERF_TYPE_SOFTWARE, 3 },
		{ "L1-dcache-load-misses", PERF_TYPE_HW_CACHE, 0x10000 },
		{ "llc-stores:k", PERF_TYPE_HW_CACHE, 0x102 },
		{ "dTLB-prefetch-misses", PERF_TYPE_HW_CACHE, 0x10203 },
		{ "branch-load-misses", PERF_TYPE_HW_CACHE, 0x10005 },
		{ "r1a8:pp", PERF_TYPE_RAW, 0x1a8 },
		{ "cpu/event=0x1c2,umask=3,edge/u", 4, 0x1000403c2 },
		{ "cpu/r1a8/", 4, 0x1a8 },
		{ "cpu/mem-loads,ldlat=30/P", 4, 0x1cd, 30 },
		{ "mem-loads:pp", 4, 0x1cd, 3 },
		{ "cpu/instructions/", PERF_TYPE_HARDWARE, 1 },
		{ "sched:sched_switch:k", PERF_TYPE_TRACEPOINT, 300 },
#ifdef __x86_64__
		{ "br_inst_retired.near_call:u", PERF_TYPE_RAW, 0x2c4 },
		{ "BR_INST_RETIRED:NEAR_CALL", PERF_TYPE_RAW, 0x2c4 },
#endif
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		PARSED(list, cases[i].text);
		const struct perf_event_attr *attr = &list.all.items->attr;

		assert_int_equal(list.all.count, 1);
		assert_int_equal(attr->type, cases[i].type);
		assert_int_equal(attr->config, cases[i].config);
		assert_int_equal(attr->config1, cases[i].config1);
	}
}

static void every_listed_cache_event_is_its_own(void **state)
{
	scoped(inventory_free) inventory known = { 0 };
	scoped(events_free) struct event_list list = { 0 };

	assert_succeeds(inventory_add(&known, KIND_CACHE));
	vec_each(event, &known)
		assert_succeeds(events_parse(&list, event->name));
	assert_int_equal(list.all.count, 32);
	vec_each(event, &list.all)
		for (const struct live_event *other = list.all.items; other < event; other++)
			assert_int_not_equal(event->attr.config, other->attr.config);
}

static void modifiers_and_terms(void **state)
{
	PARSED(list, "cycles:uppI,cs/period=7,name='a b',call-graph=dwarf,stack-size=100/kG,"
		     "faults/freq=9/:D,mem:0x1000/8:w:u");
	const struct live_event *events = list.all.items;

	assert_string_equal(events[0].name, "cycles:uppI");
	assert_true(events[0].attr.exclude_kernel && !events[0].attr.exclude_user);
	assert_true(events[0].attr.precise_ip == 2 && events[0].attr.exclude_idle);
	assert_string_equal(events[1].name, "a b");
	assert_true(events[1].attr.sample_period == 7 && !events[1].attr.freq);
	assert_true(events[1].attr.exclude_user && events[1].attr.exclude_host);
	assert_true(events[1].call_graph.mode == CALL_GRAPH_DWARF &&
		    events[1].call_graph.size == 104);
	assert_true(events[2].attr.sample_freq == 9 && events[2].attr.freq &&
		    events[2].attr.pinned);
	assert_true(events[3].attr.bp_addr == 0x1000 && events[3].attr.bp_len == 8);
	assert_true(events[3].attr.bp_type == HW_BREAKPOINT_W && events[3].attr.exclude_kernel);
}

static void groups(void **state)
{
	PARSED(list, "cs,named{cycles,sched:*,faults:k}:uSD,{cs}");
	struct live_event *events = list.all.items;

	assert_int_equal(list.all.count, 6);
	assert_int_equal(events[1].group_size, 4);
	assert_string_equal(events[1].group_name, "named");
	assert_ptr_equal(event_leader(&events[4]), &events[1]);
	assert_true(events[1].attr.pinned && !events[2].attr.pinned && events[3].reads_counts);
	assert_true(!events[4].attr.exclude_kernel && !events[4].attr.exclude_user);
	assert_true(!events[5].is_member && !events[5].group_size);
	events_remove(&list, 2);
	assert_int_equal(events[1].group_size, 3);
	events_remove(&list, 1);
	assert_true(!events[1].is_member && !events[2].is_member);
}

static void globs_and_filters(void **state)
{
	PARSED(list, "kmem:*");
	assert_succeeds(events_parse(&list, "s*:sched_[sw]*"));
	assert_succeeds(events_add_filter(&list, "a"));
	assert_succeeds(events_add_filter(&list, "b || c"));
	assert_int_equal(list.all.count, 3);
	assert_null(list.all.items[0].filter);
	assert_string_equal(list.all.items[1].name, "sched:sched_switch");
	assert_string_equal(list.all.items[2].filter, "(a) && (b || c)");
}

static void a_name_of_several_pmus(void **state)
{
	PARSED(list, "uncore_imc/reads/,reads,imc_1/reads/");
	const struct live_event *events = list.all.items;

	assert_int_equal(list.all.count, 5);
	assert_string_equal(events[0].name, "uncore_imc/reads/");
	assert_string_equal(events[3].name, "reads");
	assert_true(events[3].attr.type == 21 && events[3].attr.config == 0x304);
	assert_string_equal(events[0].unit, "MiB");
	assert_true(events[0].scale == 1.0 / 16384 && events[1].scale == 1);
	assert_true(events[0].cpus.count == 2 && cpus_contain(&events[0].cpus, 28));
}

static void a_hybrid_cpu_counts_on_each_kind_of_core(void **state)
{
	autofree char *hybrid = xasprintf("%s/hybrid", root);

	setenv("SYSFS_PATH", hybrid, 1);
	PARSED(list, "instructions:u,cs");
	setenv("SYSFS_PATH", root, 1);
	assert_int_equal(list.all.count, 3);
	assert_string_equal(list.all.items[1].name, "cpu_atom/instructions/u");
	assert_int_equal(list.all.items[1].attr.type, PERF_TYPE_HARDWARE);
	assert_int_equal(list.all.items[1].attr.config, 0xa00000001);
	assert_int_equal(list.all.items[1].cpus.items[0], 4);
}

static void optional_events(void **state)
{
	scoped(events_free) struct event_list list = { 0 };

	events_parse_optional(&list, "kmem:kmalloc_node,kmem:kfree,cpu/nothing/");
	assert_int_equal(list.all.count, 1);
	assert_true(list.all.items->is_optional);
}

static void mistakes_are_named_and_add_nothing(void **state)
{
	static const char *const cases[][2] = {
		{ "cs,cylces", "did you mean 'cycles'?" },
		{ "sched:sched_wakin", "did you mean 'sched:sched_waking'?" },
		{ "zzzzzzzz", "'dwell list'" },
		{ "iTLB-stores", "there is no event" },
		{ "sched:..", "there is no event" },
		{ "", "expected an event" },
		{ "cs,,cs", "expected an event before ',cs'" },
		{ "{cs,faults", "expected a comma or } at the end" },
		{ "{cs,{faults}}", "expected an event" },
		{ "cs}", "expected a comma" },
		{ "cs:x", "not a list of modifiers" },
		{ "cycles:pppp", "the most precise level is ppp" },
		{ "cpu/event=1", "closing /" },
		{ "cpu/umask=256/", "has only 8 bits" },
		{ "cpu/umask=-1/", "takes a number" },
		{ "cpu/umsk=1/", "its terms are edge, event, far, ldlat, umask" },
		{ "cpu/far=1/", "config3" },
		{ "cs/umask=1/", "there is no term 'umask'" },
		{ "mem:0x10:q", "mem:ADDRESS" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		PARSED(list, "cs");
		assert_fails_with(events_parse(&list, cases[i][0]), cases[i][1]);
		assert_int_equal(list.all.count, 1);
	}
}

static void cpu_lists(void **state)
{
	static const char *const wrong[] = { "", "1,", "-1", "3-2", "1-", "1 2", "99999999999" };
	cpu_list cpus = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(wrong); i++)
		assert_fails_with(cpus_parse(wrong[i], &cpus), "not a list of CPUs");
	assert_succeeds(cpus_parse("7,2-3,3,0", &cpus));
	assert_int_equal(cpus.count, 4);
	assert_memory_equal(cpus.items, ((int[]){ 0, 2, 3, 7 }), 4 * sizeof(int));
	vec_free(&cpus);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(names_give_their_numbers),
		cmocka_unit_test(every_listed_cache_event_is_its_own),
		cmocka_unit_test(modifiers_and_terms),
		cmocka_unit_test(groups),
		cmocka_unit_test(globs_and_filters),
		cmocka_unit_test(a_name_of_several_pmus),
		cmocka_unit_test(a_hybrid_cpu_counts_on_each_kind_of_core),
		cmocka_unit_test(optional_events),
		cmocka_unit_test(mistakes_are_named_and_add_nothing),
		cmocka_unit_test(cpu_lists),
	};

	return cmocka_run_group_tests(tests, make_machine, remove_machine);
}
