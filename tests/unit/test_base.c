#include "support.h"

#include <stdio.h>

#include "base/cursor.h"
#include "base/hash.h"
#include "base/outbuf.h"
#include "base/strpool.h"

static void numbers_print_as_printf_does(void **state)
{
	struct outbuf out = { 0 };
	uint64_t seed = 1;
	char wanted[80];

	for (int i = 0; i < 200000; i++) {
		uint64_t value = next_random(&seed) >> i % 64;
		int64_t negated = (int64_t)-value;

		snprintf(wanted, sizeof(wanted), "%" PRIu64 "%" PRId64 "%16" PRIx64, value, negated,
			 value);
		out.size = 0;
		out_unsigned(&out, value);
		out_signed(&out, negated);
		size_t start = out.size;

		out_hex(&out, value);
		out_pad(&out, start, 16);
		assert_string_equal(outbuf_string(&out), wanted);
	}
	outbuf_free(&out);
}

static void small_numbers_and_fixed_widths_print_as_printf_does(void **state)
{
	char text[3 * NUMBER_ROOM], wanted[sizeof(text)];

	for (unsigned value = 0; value < 2000; value++) {
		int count = (int)(value % 14) + 3;
		char *to = put_triple(put_unsigned(text, value), value % 1000);

		*put_hex_digits(put_hex(to, value), value, (unsigned)count) = '\0';
		snprintf(wanted, sizeof(wanted), "%u%03u%x%0*x", value, value % 1000, value, count,
			 value);
		assert_string_equal(text, wanted);
	}
}

static void controls_and_broken_utf8_are_escaped(void **state)
{
	struct outbuf out = { 0 };

	out_name(&out, "a\nb\033[0m \xc3\xa9 \xc2\x9b \xed\xa0\x80 \xc3");
	assert_string_equal(outbuf_string(&out),
			    "a\\nb\\x1b[0m \xc3\xa9 \\xc2\\x9b \\xed\\xa0\\x80 \\xc3");
	outbuf_free(&out);
}

static void intmap_agrees_with_an_array(void **state)
{
	enum {
		KEYS = 500
	};
	char values[KEYS];
	void *truth[KEYS] = { 0 };
	struct intmap map = { 0 };
	uint64_t seed = 2;

	for (int i = 0; i < 100000; i++) {
		uint64_t key = next_random(&seed) % KEYS, probe = next_random(&seed) % KEYS;
		void *value = next_random(&seed) % 2 ? &values[probe] : NULL;

		assert_ptr_equal(value ? intmap_put(&map, key, value) : intmap_remove(&map, key),
				 truth[key]);
		truth[key] = value;
		assert_ptr_equal(intmap_get(&map, probe), truth[probe]);
	}
	intmap_free(&map);
}

static void overrun_is_sticky(void **state)
{
	struct cursor cursor = cursor_over("\1\2\3", 3, false);

	assert_int_equal(cursor_u32(&cursor), 0);
	assert_int_equal(cursor_u8(&cursor), 0);
	assert_int_equal(cursor_words(&cursor, UINT64_MAX, 3).count, 0);
	assert_true(cursor.overrun);
}

static void equal_text_is_one_pointer(void **state)
{
	struct strpool *pool = strpool_new();

	assert_ptr_equal(strpool_add(pool, "main"), strpool_intern(pool, "mainly", 4));
	assert_ptr_not_equal(strpool_add(pool, "main"), strpool_add(pool, "mai"));
	strpool_free(pool);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(numbers_print_as_printf_does),
		cmocka_unit_test(small_numbers_and_fixed_widths_print_as_printf_does),
		cmocka_unit_test(controls_and_broken_utf8_are_escaped),
		cmocka_unit_test(intmap_agrees_with_an_array),
		cmocka_unit_test(overrun_is_sticky),
		cmocka_unit_test(equal_text_is_one_pointer),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
