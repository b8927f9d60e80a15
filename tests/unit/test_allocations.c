#include "support.h"

#include "analysis/allocations/allocations.h"
#include "made_up.h"
#include "tracepoint/catalog.h"
#include "tracepoint/encode.h"

struct payload {
	uint64_t call_site, ptr, bytes_req, bytes_alloc;
};

#define FORMAT(name, id)                                                                           \
	"name: " name "\nID: " id "\nformat:\n"                                                    \
	"\tfield:unsigned long call_site;\toffset:0;\tsize:8;\tsigned:0;\n"                        \
	"\tfield:const void * ptr;\toffset:8;\tsize:8;\tsigned:0;\n"                               \
	"\tfield:size_t bytes_req;\toffset:16;\tsize:8;\tsigned:0;\n"                              \
	"\tfield:size_t bytes_alloc;\toffset:24;\tsize:8;\tsigned:0;\n\nprint fmt: \"\"\n"

enum {
	KMALLOC,
	KFREE,
	ADDRESSES = 16,
};

static void start(struct made_up *recording)
{
	static const char *const texts[] = { FORMAT("kmalloc", "1"), FORMAT("kfree", "2") };
	struct tp_source_format formats[ARRAY_SIZE(texts)];
	scoped(outbuf_free) struct outbuf data = { 0 };

	made_up_init(recording);
	for (size_t i = 0; i < ARRAY_SIZE(texts); i++)
		formats[i] = (struct tp_source_format){
			"kmem", { (const uint8_t *)texts[i], strlen(texts[i]) }
		};
	tp_encode(&(struct tp_sources){ .formats = formats,
					.format_count = ARRAY_SIZE(formats),
					.page_size = 4096 },
		  &data);
	assert_succeeds(tp_catalog_parse((struct bytes){ (const uint8_t *)data.data, data.size },
					 &recording->header.formats));
	for (size_t i = 0; i < ARRAY_SIZE(texts); i++) {
		struct event *event = made_up_event(recording);

		event->attr.type = PERF_TYPE_TRACEPOINT;
		event->format = tp_catalog_find(recording->header.formats, i + 1);
		header_index_tracepoint(&recording->header, event);
	}
	assert_succeeds(allocations_check(&recording->header));
}

struct fate_sums {
	struct allocation_sink sink;
	uint64_t bytes[ALLOCATION_FATE_COUNT], lifetimes, stray_frees;
};

static void add(struct allocation_sink *sink, const struct allocation *allocation,
		struct resolver *resolver)
{
	struct fate_sums *sums = container_of(sink, struct fate_sums, sink);

	sums->bytes[allocation->fate] += allocation->bytes;
	if (allocation->fate == ALLOCATION_FREED)
		sums->lifetimes += allocation->end - allocation->time;
}

static void add_stray_free(struct allocation_sink *sink, const struct stray_free *stray)
{
	container_of(sink, struct fate_sums, sink)->stray_frees++;
}

static struct consumer *subscribe(struct made_up *recording, struct fate_sums *sums)
{
	*sums = (struct fate_sums){ { .add = add, .add_stray_free = add_stray_free } };
	return allocations_open(&recording->session, &sums->sink);
}

static void feed(struct made_up *recording, struct consumer *consumer, size_t event, uint64_t time,
		 size_t address, uint64_t bytes)
{
	const struct payload payload = { 0x1000, 0x10000 * (address + 1), bytes, bytes };

	assert_succeeds(made_up_feed(
		recording, consumer, 0,
		(struct record){ .event = recording->header.events.items[event],
				 .time = time,
				 .type = PERF_RECORD_SAMPLE,
				 .raw = { (const uint8_t *)&payload, sizeof(payload) } }));
}

static void test_two_sinks_of_one_run_agree_with_a_plain_table(void **state)
{
	for (uint64_t round = 1; round <= 50; round++) {
		struct made_up recording;
		struct fate_sums seen[2], expected = { 0 };
		uint64_t seed = round, sizes[ADDRESSES] = { 0 }, births[ADDRESSES] = { 0 };

		start(&recording);

		struct consumer *consumer = subscribe(&recording, &seen[0]);

		assert_ptr_equal(subscribe(&recording, &seen[1]), consumer);
		for (uint64_t now = 1; now <= 300; now++) {
			size_t at = next_random(&seed) % ADDRESSES;
			uint64_t size = next_random(&seed) % 2 ? 1 + next_random(&seed) % 512 : 0;

			feed(&recording, consumer, size ? KMALLOC : KFREE, now, at, size);
			expected.bytes[size ? ALLOCATION_REUSED : ALLOCATION_FREED] += sizes[at];
			expected.lifetimes += !size && sizes[at] ? now - births[at] : 0;
			expected.stray_frees += !size && !sizes[at];
			sizes[at] = size;
			births[at] = now;
		}
		for (size_t at = 0; at < ADDRESSES; at++)
			expected.bytes[ALLOCATION_LIVE] += sizes[at];
		assert_succeeds(consumer->finish(consumer));
		for (size_t i = 0; i < ARRAY_SIZE(seen); i++) {
			assert_memory_equal(seen[i].bytes, expected.bytes, sizeof(expected.bytes));
			assert_int_equal(seen[i].lifetimes, expected.lifetimes);
			assert_int_equal(seen[i].stray_frees, expected.stray_frees);
			consumer_free(consumer);
		}
		made_up_free(&recording);
	}
}

static void test_what_came_before_a_loss_is_not_called_live(void **state)
{
	/* Its header, the event's id, and the count. */
	static const uint64_t lost[] = { 0, 0, 5 };
	struct made_up recording;
	struct fate_sums seen;

	start(&recording);

	struct consumer *consumer = subscribe(&recording, &seen);

	feed(&recording, consumer, KMALLOC, 1, 0, 64);
	assert_succeeds(made_up_feed(&recording, consumer, 0,
				     (struct record){ .bytes = (const uint8_t *)lost,
						      .size = sizeof(lost),
						      .time = 2,
						      .type = PERF_RECORD_LOST }));
	feed(&recording, consumer, KMALLOC, 3, 1, 32);
	assert_succeeds(consumer->finish(consumer));
	assert_int_equal(seen.bytes[ALLOCATION_UNKNOWN], 64);
	assert_int_equal(seen.bytes[ALLOCATION_LIVE], 32);
	consumer_free(consumer);
	made_up_free(&recording);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_two_sinks_of_one_run_agree_with_a_plain_table),
		cmocka_unit_test(test_what_came_before_a_loss_is_not_called_live),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
