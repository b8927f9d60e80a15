/* The text of /proc/schedstat, in each version. */
#include "support.h"

#include "capture/scheduler_watch.h"

/* One CPU, with a domain whose counters are 1, 2, 3 and so on. */
static struct error *parse(struct scheduler_counts *counts, int version, const char *domain,
			   int counters)
{
	scoped(outbuf_free) struct outbuf text = { 0 };

	out_printf(&text, "version %d\ntimestamp 4294967396\n", version);
	out_printf(&text, "cpu3 1 0 3 4 5 6 70000000000 8 9\ndomain0 %s", domain);
	for (int i = 1; i <= counters; i++)
		out_printf(&text, " %d", i);
	out_char(&text, '\0');
	*counts = (struct scheduler_counts){ 0 };
	return scheduler_counts_parse(counts, text.data, &counts->before);
}

static void each_version_is_read(void **state)
{
	for (int version = 15; version <= 17; version++) {
		scoped(scheduler_counts_free) struct scheduler_counts counts = { 0 };
		int length = version == 17 ? 45 : 36;

		assert_succeeds(parse(&counts, version,
				      version == 17 ? "MC 9,8000001b" : "9,8000001b", length));

		const struct counts_line *domain = counts_find(&counts.before, 3, 0);

		assert_int_equal(counts.before.jiffies, 4294967396);
		assert_int_equal(counts_find(&counts.before, 3, WHOLE_CPU)->counters[6],
				 70000000000);
		assert_int_equal(domain->counters[length - 1], length);
		assert_string_equal(domain->cpus, "0-1,3-4,31-32,35");
		assert_string_equal(domain->name ?: "", version == 17 ? "MC" : "");
	}
}

static void other_layouts_are_refused(void **state)
{
	struct scheduler_counts counts;

	assert_fails_with(parse(&counts, 18, "MC 3", 45), "of version 18");
	scheduler_counts_free(&counts);
	for (int length = 35; length <= 37; length += 2) {
		assert_fails_with(parse(&counts, 16, "3", length), "not as in version 16");
		scheduler_counts_free(&counts);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_version_is_read),
		cmocka_unit_test(other_layouts_are_refused),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
