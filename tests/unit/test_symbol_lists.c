#include "support.h"

#include <inttypes.h>

#include "base/files.h"
#include "symbols/host.h"
#include "symbols/kallsyms.h"
#include "symbols/kallsyms_stream.h"
#include "symbols/perf_map.h"

enum {
	KERNEL_START = 0x100000,
	KERNEL_LINES = 8000,
	BIAS = 0x5000,
	MAP_SPACE = 400
};

/* With aliases, marks, long runs of data, and perhaps modules. Returns its last address. */
static uint64_t write_kallsyms(struct outbuf *text, uint64_t *seed, bool has_modules)
{
	uint64_t address = KERNEL_START;

	out_printf(text, "%016x A per_cpu\n%016" PRIx64 " T _text\n", 0, address);
	for (int i = 0; i < KERNEL_LINES; i++) {
		bool is_data = i / 1500 == 2;

		address += 4 * (next_random(seed) % 3);
		out_printf(text, "%016" PRIx64 " %c %ssymbol_%d\n", address,
			   is_data ? 'r' : "TtWdRt"[next_random(seed) % 6],
			   next_random(seed) % 8 ? "" : "$", i);
	}
	for (int i = 0; has_modules && i < KERNEL_LINES / 4; i++)
		out_printf(text, "%016" PRIx64 " t in_module_%d\t[loop]\n",
			   next_random(seed) % (2 * address), i);
	return address;
}

static void test_a_streamed_list_names_as_the_whole_does(void **state)
{
	for (uint64_t round = 1, seed = 1; round <= 6; round++) {
		scoped(kallsyms_free) struct kallsyms whole = { 0 };
		scoped(outbuf_free) struct outbuf text = { 0 }, again = { 0 };
		uint64_t last = write_kallsyms(&text, &seed, round % 2), bias;
		scoped(close_fd) int fd = nameless_file(outbuf_bytes(&text));
		autofree char *path = xasprintf("/proc/self/fd/%d", fd);
		struct kallsyms_stream *stream;

		out_bytes(&whole.text, text.data, text.size);
		assert_succeeds(kallsyms_parse(&whole));

		scoped(symbol_table_free) struct symbol_table table = { whole.kernel, BIAS };

		whole.kernel = (symbol_rows){ 0 };
		symbol_table_finish(&table);
		assert_succeeds(kallsyms_stream_open(path, false, &stream));
		assert_true(kallsyms_stream_place(stream, "_text", KERNEL_START + BIAS, &bias));
		assert_int_equal(bias, BIAS);
		for (uint64_t at = KERNEL_START + BIAS - 8; at < last + 2 * BIAS; at += 2) {
			const struct symbol *wanted = symbol_table_find(&table, at);
			const struct symbol *found = kallsyms_stream_find(stream, at);

			assert_int_equal(!found, !wanted);
			if (!found || !wanted)
				continue;
			assert_string_equal(found->name, wanted->name);
			assert_int_equal(found->start, wanted->start);
			assert_int_equal(found->end, wanted->end);
		}
		for (int reader = 0; reader < 2; reader++) {
			again.size = 0;
			assert_succeeds(kallsyms_stream_text(stream, &again));
			assert_string_equal(outbuf_string(&again), outbuf_string(&text));
		}
		kallsyms_stream_free(stream);
	}
}

static void check_random_map(uint64_t *seed, int lines, int name_width)
{
	scoped(outbuf_free) struct outbuf text = { 0 };
	uint64_t longest = 2 + next_random(seed) % (MAP_SPACE / 2);
	int owners[MAP_SPACE] = { 0 };
	struct perf_map *map;

	for (int line = 1; line <= lines; line++) {
		uint64_t start = next_random(seed) % (MAP_SPACE / 2);
		uint64_t size = line == 1 ? 1 : next_random(seed) % longest;

		out_printf(&text, "%s%" PRIx64 " %" PRIx64 " %0*d", line > 1 ? "\r\n" : "", start,
			   size, name_width, line);
		for (uint64_t at = start; at < start + size; at++)
			owners[at] = line;
	}

	int fd = nameless_file(outbuf_bytes(&text));

	assert_succeeds(perf_map_load(fd, text.size, &map));
	close_fd(&fd);
	for (uint64_t at = 0; at < MAP_SPACE; at++) {
		const struct symbol *symbol = perf_map_find(map, at);
		autofree char *name = xasprintf("%0*d", name_width, owners[at]);

		assert_int_equal(!symbol, !owners[at]);
		if (symbol)
			assert_string_equal(symbol->name, name);
	}
	perf_map_free(map);
}

static void test_the_last_line_of_a_map_names_an_address(void **state)
{
	uint64_t seed = 1;

	for (int round = 0; round < 200; round++)
		check_random_map(&seed, 1 + round % 50, 1);
}

static void test_a_map_too_long_to_keep_in_memory(void **state)
{
	uint64_t seed = 2;

	check_random_map(&seed, 6000, 900);
	check_random_map(&seed, 30, 150000);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_a_streamed_list_names_as_the_whole_does),
		cmocka_unit_test(test_the_last_line_of_a_map_names_an_address),
		cmocka_unit_test(test_a_map_too_long_to_keep_in_memory),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
