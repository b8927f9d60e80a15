#include "support.h"

#include <math.h>

#include "base/json.h"

static void assert_holds(struct outbuf *out, const char *wanted)
{
	assert_string_equal(outbuf_string(out), wanted);
	outbuf_free(out);
}

static void strings_are_escaped(void **state)
{
	static const char *const cases[][2] = {
		{ NULL, "null" },
		{ "", "\"\"" },
		{ "a\"b\\c\n\t\r", "\"a\\\"b\\\\c\\n\\t\\r\"" },
		{ "\x1b\x7f\xc2\x9b", "\"\\u001b\\u007f\\u009b\"" },
		{ "</script><!--", "\"\\u003c/script>\\u003c!--\"" },
		{ "é€😀\xe2\x80\xa8\xe2\x80\xa9", "\"é€😀\\u2028\\u2029\"" },
		{ "\xff\xed\xa0\x80\xe2\x82", "\"\\\\xff\\\\xed\\\\xa0\\\\x80\\\\xe2\\\\x82\"" },
	};
	struct outbuf out = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		out_json_text(&out, cases[i][0]);
		assert_holds(&out, cases[i][1]);
	}
}

static void integers_that_a_double_cannot_hold_are_strings(void **state)
{
	struct outbuf out = { 0 };

	out_json_unsigned(&out, JSON_MAX_EXACT);
	out_json_unsigned(&out, JSON_MAX_EXACT + 1);
	out_json_signed(&out, -1);
	out_json_signed(&out, INT64_MIN);
	assert_holds(&out, "9007199254740991\"9007199254740992\"-1\"-9223372036854775808\"");
}

static void doubles_read_back_the_same(void **state)
{
	struct outbuf out = { 0 };

	out_json_double(&out, 0.1);
	out_json_double(&out, NAN);
	out_json_double(&out, 0.1 + 0.2);
	assert_holds(&out, "0.1null0.30000000000000004");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(strings_are_escaped),
		cmocka_unit_test(integers_that_a_double_cannot_hold_are_strings),
		cmocka_unit_test(doubles_read_back_the_same),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
