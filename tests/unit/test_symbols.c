#include "support.h"

#include <pthread.h>
#include <stdio.h>

#include "symbols/demangle.h"
#include "symbols/host.h"
#include "symbols/jit_table.h"
#include "symbols/search_setting.h"
#include "symbols/symbol_table.h"

enum {
	ROUNDS = 200,
	SPACE = 300,
	MOST_ITEMS = 40
};

static void add_row(struct symbol_table *table, uint64_t start, uint64_t size, uint8_t binding,
		    const char *name)
{
	vec_push(&table->rows, (struct symbol_row){ .start = start,
						    .end = size ? start + size : UINT64_MAX,
						    .name = name,
						    .binding = binding,
						    .has_size = size });
}

static void test_perfs_choice_among_aliases(void **state)
{
	static const struct {
		struct {
			const char *name;
			uint8_t binding, size;
		} aliases[2];
		const char *chosen;
	} cases[] = {
		{ { { "label", STB_GLOBAL, 0 }, { "sized", STB_WEAK, 8 } }, "sized" },
		{ { { "first_label", STB_GLOBAL, 0 }, { "last", STB_LOCAL, 0 } }, "last" },
		{ { { "weak_and_long", STB_WEAK, 8 }, { "_local", STB_LOCAL, 8 } }, "_local" },
		{ { { "local_and_long", STB_LOCAL, 8 }, { "_global", STB_GLOBAL, 8 } }, "_global" },
		{ { { "__libc_read", STB_GLOBAL, 8 }, { "read", STB_GLOBAL, 8 } }, "read" },
		{ { { "open", STB_GLOBAL, 8 }, { "open64", STB_GLOBAL, 8 } }, "open64" },
		{ { { "one", STB_GLOBAL, 8 }, { "two", STB_GLOBAL, 8 } }, "one" },
		{ { { "f", STB_GLOBAL, 8 }, { "_ZN1a1bEv", STB_GLOBAL, 8 } }, "a::b" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		scoped(symbol_table_free) struct symbol_table table = { .aliases =
										ALIAS_STRONGEST };

		add_row(&table, 0x2000, 8, STB_GLOBAL, "next");
		for (size_t j = 0; j < ARRAY_SIZE(cases[i].aliases); j++)
			add_row(&table, 0x1000, cases[i].aliases[j].size,
				cases[i].aliases[j].binding, cases[i].aliases[j].name);
		symbol_table_finish(&table);
		assert_string_equal(symbol_table_find(&table, 0x1004)->name, cases[i].chosen);
	}
}

static void test_the_innermost_symbol_is_found(void **state)
{
	/* Far enough apart that every digit of the sort is used. */
	const uint64_t scale = UINT64_C(0x3456789abcdef1);
	uint64_t seed = 1;

	for (int round = 0; round < ROUNDS; round++) {
		scoped(symbol_table_free) struct symbol_table table = { .bias = 5 };
		uint64_t sizes[SPACE] = { 0 };

		for (uint64_t left = next_random(&seed) % MOST_ITEMS; left; left--) {
			uint64_t start = next_random(&seed) % SPACE;

			if (!sizes[start]) {
				sizes[start] = 1 + next_random(&seed) % 60;
				add_row(&table, start * scale, sizes[start] * scale, STB_GLOBAL,
					"f");
			}
		}
		symbol_table_finish(&table);
		for (uint64_t at = 0; at < SPACE; at++) {
			const struct symbol *found = symbol_table_find(&table, at * scale + 5);
			uint64_t after = at + 1;

			while (after && after - 1 + sizes[after - 1] <= at)
				after--;
			assert_int_equal(found ? found->start : 0,
					 after ? (after - 1) * scale + 5 : 0);
		}
	}
}

struct lookups {
	const struct symbol_table *table;
	const struct symbol *found[SPACE];
};

static void *look_up_all(void *self)
{
	struct lookups *lookups = self;

	for (size_t at = 0; at < SPACE; at++)
		lookups->found[at] = symbol_table_find(lookups->table, at);
	return NULL;
}

static void test_threads_get_the_same_symbols(void **state)
{
	for (int round = 0; round < ROUNDS / 10; round++) {
		scoped(symbol_table_free) struct symbol_table table = { 0 };
		struct lookups mine = { &table }, theirs = { &table };
		pthread_t thread;

		for (uint64_t at = 0; at < SPACE; at++)
			add_row(&table, at, 1, STB_GLOBAL, "_ZNSt6vectorIiSaIiEE9push_backERKi");
		symbol_table_finish(&table);
		assert_int_equal(pthread_create(&thread, NULL, look_up_all, &theirs), 0);
		look_up_all(&mine);
		pthread_join(thread, NULL);
		assert_memory_equal(mine.found, theirs.found, sizeof(mine.found));
	}
}

static void check_jit_address(const struct jit_table *table, const struct jit_load *loads,
			      size_t count, uint64_t address, uint64_t time)
{
	const struct jit_load *last = NULL, *found = jit_table_at_time(table, address, time);
	const struct symbol *first = NULL;
	bool is_mixed = false;

	for (const struct jit_load *load = loads; load < loads + count; load++) {
		const struct symbol *symbol = &load->symbol;

		if (address < symbol->start || address >= symbol->end)
			continue;
		if (load->time <= time && (!last || load->time >= last->time))
			last = load;
		first = first ? first : symbol;
		is_mixed |= first->start != symbol->start || first->name != symbol->name;
	}
	assert_int_equal(found ? found->order + 1 : 0, last ? last - loads + 1 : 0);
	assert_int_equal(!!jit_table_sole_symbol(table, address), first && !is_mixed);
}

static void test_jit_code_by_time(void **state)
{
	static const char *const names[] = { "f", "g" };
	uint64_t seed = 2;

	for (int round = 0; round < ROUNDS; round++) {
		scoped(jit_table_free) struct jit_table table = { 0 };
		size_t count = next_random(&seed) % MOST_ITEMS;
		struct jit_load loads[MOST_ITEMS];

		for (size_t i = 0; i < count; i++) {
			uint64_t start = next_random(&seed) % 28 * 10,
				 size = 1 + next_random(&seed) % 40;
			const char *name = names[next_random(&seed) % ARRAY_SIZE(names)];

			loads[i] = (struct jit_load){ { start, start + size, name },
						      next_random(&seed) % 10 };
			jit_table_add(&table, start, size, loads[i].time, name, name, NULL);
		}
		jit_table_finish(&table);
		for (uint64_t address = 0; address < SPACE; address++)
			check_jit_address(&table, loads, count, address, next_random(&seed) % 11);
	}
}

static void test_demangling(void **state)
{
	static const char *const cases[][2] = {
		{ "_ZNSt6vectorIiSaIiEE9push_backERKi",
		  "std::vector<int, std::allocator<int> >::push_back" },
		{ "_ZN1a1bEv.cold", "a::b" },
		{ "_ZN1a1bEv@@VERSION_1", "a::b" },
		{ "_ZN4core3fmt5write17h0123456789abcdefE", "core::fmt::write" },
		{ "_ZN5alloc3vec12Vec$LT$T$GT$4push17h0123456789abcdefE",
		  "alloc::vec::Vec<T>::push" },
		{ "_RNvNtCs1234_5crate6module4main", "crate::module::main" },
		{ "camlStdlib__List__$2b_12", "Stdlib.List.+_12" },
		{ "Ljava/lang/String;indexOf([[ILjava/util/List;)I",
		  "java.lang.String.indexOf(int[][], java.util.List)" },
		{ "main" },
		{ "caml_alloc" },
		{ "Lookup" },
		{ "La;b(" },
		{ "_Z" },
		{ "" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		autofree char *name = demangle(cases[i][0]);

		assert_string_equal(name ? name : "(none)", cases[i][1] ? cases[i][1] : "(none)");
	}
}

/* Each pair holds the one before it twice, so the whole would run to gigabytes. */
static void test_a_name_that_explodes_stays_mangled(void **state)
{
	char name[1024] = "_Z1fI1pIiiE";

	for (const char *digit = "123456789ABCDEFGHIJKLMNOPQRSTUV"; *digit; digit++)
		sprintf(name + strlen(name), "S0_IS%c_S%c_E", *digit, *digit);
	sprintf(name + strlen(name), "Evv");
	assert_null(demangle(name));
}

static void test_a_path_stays_under_its_root(void **state)
{
	static const char *const cases[][2] = {
		{ "/usr//lib/./libc.so", "root/usr/lib/libc.so" },
		{ "/usr/../../../etc/x", "root/etc/x" },
		{ "../..x/...", "root/..x/..." },
		{ "", "root" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		autofree char *path = path_under("root", cases[i][0]);

		assert_string_equal(path, cases[i][1]);
	}
}

static void test_build_ids_of_this_machine(void **state)
{
	assert_int_not_equal(build_id_of_file("/proc/self/exe").size, 0);
	assert_int_equal(build_id_of_file("/dev/zero").size, 0);
	assert_int_equal(build_id_of_file("meson.build").size, 0);
	assert_int_equal(build_id_of_running_module("no such module").size, 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_perfs_choice_among_aliases),
		cmocka_unit_test(test_the_innermost_symbol_is_found),
		cmocka_unit_test(test_threads_get_the_same_symbols),
		cmocka_unit_test(test_jit_code_by_time),
		cmocka_unit_test(test_demangling),
		cmocka_unit_test(test_a_name_that_explodes_stays_mangled),
		cmocka_unit_test(test_a_path_stays_under_its_root),
		cmocka_unit_test(test_build_ids_of_this_machine),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
