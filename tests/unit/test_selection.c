#include "support.h"

#include "analysis/weight.h"

#define SECOND ((uint64_t)NS_PER_SECOND)

struct collector {
	struct span_sink sink;
	struct filter *filter;
	VEC(struct span) shown;
	uint64_t aside;
};

static void add(struct span_sink *sink, const struct span *span, struct resolver *resolver)
{
	vec_push(&container_of(sink, struct collector, sink)->shown, *span);
}

static void set_aside(struct span_sink *sink, const struct span *span, struct resolver *resolver)
{
	container_of(sink, struct collector, sink)->aside += span->weight;
}

static struct collector collector_with(struct filter_options options)
{
	static struct event event = { .attr.sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME |
							  PERF_SAMPLE_CPU };
	static struct event *events[] = { &event };
	static const struct header header = { .events = { .items = events, .count = 1 } };
	struct collector self = { { .add = add, .set_aside = set_aside } };

	assert_succeeds(filter_new(&options, &header, &self.filter));
	self.sink.selection.filter = self.filter;
	return self;
}

static void collector_free(struct collector *self)
{
	filter_free(self->filter);
	vec_free(&self->shown);
}

static const struct thread one = { 1, 1 }, two = { 1, 2, 1 };

static void pass(struct collector *to, struct span span)
{
	span.thread = span.thread ?: &one;
	span_send(&to->sink, &span, NULL);
}

static void test_time_and_cpu_drop_and_the_rest_set_aside(void **state)
{
	scoped(collector_free) struct collector seen =
		collector_with((struct filter_options){ .time = "2,4", .cpus = "0", .tids = "1" });

	pass(&seen, (struct span){ .start = SECOND, .end = 3 * SECOND, .weight = 10 });
	pass(&seen,
	     (struct span){
		     .thread = &two, .start = 3 * SECOND, .end = 7 * SECOND, .weight = 400 });
	pass(&seen, (struct span){ .start = 5 * SECOND, .end = 5 * SECOND, .weight = 1 });
	pass(&seen, (struct span){ .start = 3 * SECOND, .end = 3 * SECOND, .weight = 1, .cpu = 1 });
	assert_int_equal(seen.shown.count, 1);
	assert_int_equal(seen.shown.items->weight, 5);
	assert_int_equal(seen.shown.items->start, SECOND);
	assert_int_equal(seen.aside, 100);
}

static void test_parts_cover_the_seconds_inside_and_weigh_what_the_whole_does(void **state)
{
	const struct filter_options options = { .time = "2,4 6,7 10,15" };
	const unsigned inside = 1 << 2 | 1 << 3 | 1 << 6 | 31 << 10;

	for (unsigned start = 1; start < 17; start++) {
		for (unsigned end = start + 1; end < 18; end++) {
			scoped(collector_free) struct collector whole = collector_with(options);
			scoped(collector_free) struct collector parts = collector_with(options);
			const struct span span = { .start = start * SECOND,
						   .end = end * SECOND,
						   .weight = 3 * (uint64_t)(end - start) };
			unsigned expected = inside & ((1U << end) - (1U << start)), covered = 0;
			uint64_t weight = 0;

			parts.sink.selection.wants_parts = true;
			pass(&whole, span);
			pass(&parts, span);
			vec_each(part, &parts.shown) {
				covered |=
					(1U << part->end / SECOND) - (1U << part->start / SECOND);
				weight += part->weight;
				assert_int_equal(part->start_clipped, part->start != span.start);
				assert_int_equal(part->end_clipped, part->end != span.end);
			}
			assert_int_equal(covered, expected);
			assert_int_equal(weight, 3 * __builtin_popcount(expected));
			assert_int_equal(whole.shown.count, expected != 0);
			vec_each(only, &whole.shown)
				assert_int_equal(only->weight, weight);
		}
	}
}

static void test_symbols_match_the_frame_or_a_label_that_names_a_function(void **state)
{
	static const struct label labels[] = { { "file" }, { "call", .names_function = true } };
	static const struct weight weight = { WEIGHT_LABELS(labels) };
	static const struct frame wanted = { .function = "read" }, other = { .function = "main" };
	scoped(collector_free) struct collector seen =
		collector_with((struct filter_options){ .symbols = "read" });

	seen.sink.selection.code = code_filter_of(seen.filter, &weight, 0, 0);
	pass(&seen, (struct span){ .frame = &wanted, .weight = 1 });
	pass(&seen, (struct span){ .frame = &other, .weight = 2, .labels[1].text = "read" });
	pass(&seen, (struct span){ .frame = &other, .weight = 4, .labels[0].text = "read" });
	assert_int_equal(seen.shown.count, 2);
	assert_int_equal(seen.aside, 4);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_time_and_cpu_drop_and_the_rest_set_aside),
		cmocka_unit_test(test_parts_cover_the_seconds_inside_and_weigh_what_the_whole_does),
		cmocka_unit_test(test_symbols_match_the_frame_or_a_label_that_names_a_function),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
