#include "support.h"

#include "analysis/schedule/schedule.h"
#include "made_up.h"

struct collector {
	struct schedule_sink sink;
	VEC(struct stretch) stretches;
	unsigned finishes, frees;
};

static void add(struct schedule_sink *sink, const struct stretch *stretch,
		struct resolver *resolver)
{
	vec_push(&container_of(sink, struct collector, sink)->stretches, *stretch);
}

static struct error *finish(struct schedule_sink *sink)
{
	container_of(sink, struct collector, sink)->finishes++;
	return NULL;
}

static void note_free(struct schedule_sink *sink)
{
	container_of(sink, struct collector, sink)->frees++;
}

static struct consumer *subscribe(struct made_up *recording, struct collector *collector)
{
	*collector = (struct collector){ { .add = add, .finish = finish, .free = note_free } };
	return schedule_open(&recording->session, &collector->sink);
}

static void start(struct made_up *recording)
{
	made_up_init(recording);

	struct event *event = made_up_event(recording);

	event->attr.type = PERF_TYPE_SOFTWARE;
	event->attr.config = PERF_COUNT_SW_DUMMY;
	event->attr.context_switch = true;
	assert_succeeds(schedule_check(&recording->header));
}

enum {
	ARRIVES = 0,
	SLEEPS = PERF_RECORD_MISC_SWITCH_OUT,
	IS_PREEMPTED = PERF_RECORD_MISC_SWITCH_OUT | PERF_RECORD_MISC_SWITCH_OUT_PREEMPT,
};

static void feed(struct made_up *recording, struct consumer *consumer, size_t thread, uint64_t time,
		 uint32_t type, uint16_t misc)
{
	static const uint8_t bytes[32];

	assert_succeeds(made_up_feed(recording, consumer, thread,
				     (struct record){ .bytes = bytes,
						      .size = sizeof(bytes),
						      .time = time,
						      .type = type,
						      .misc = misc }));
}

static uint64_t time_in(const struct collector *collector, size_t thread, enum thread_state state)
{
	uint64_t sum = 0;

	vec_each(stretch, &collector->stretches)
		if (stretch->thread->index == thread && stretch->state == state)
			sum += stretch->length;
	return sum;
}

static void test_random_schedules_give_each_state_its_time(void **state)
{
	for (uint64_t round = 1; round <= 50; round++) {
		struct made_up recording;
		struct collector seen;
		uint64_t seed = round, now = 1000, since[MADE_UP_THREADS];
		uint64_t expected[MADE_UP_THREADS][STATE_COUNT] = { 0 };
		enum thread_state states[MADE_UP_THREADS];

		start(&recording);

		struct consumer *consumer = subscribe(&recording, &seen);

		for (size_t i = 0; i < MADE_UP_THREADS; i++) {
			feed(&recording, consumer, i, since[i] = now, PERF_RECORD_SWITCH, ARRIVES);
			states[i] = STATE_RUNNING;
		}
		for (int step = 0; step < 200; step++) {
			size_t i = next_random(&seed) % MADE_UP_THREADS;
			uint16_t change = states[i] != STATE_RUNNING ? ARRIVES
					  : next_random(&seed) % 2   ? SLEEPS
								     : IS_PREEMPTED;

			now += 1 + next_random(&seed) % 1000;
			feed(&recording, consumer, i, now, PERF_RECORD_SWITCH, change);
			expected[i][states[i]] += now - since[i];
			since[i] = now;
			states[i] = change == ARRIVES  ? STATE_RUNNING
				    : change == SLEEPS ? STATE_ASLEEP
						       : STATE_PREEMPTED;
		}
		assert_succeeds(consumer->finish(consumer));
		for (size_t i = 0; i < MADE_UP_THREADS; i++) {
			expected[i][states[i]] += now - since[i];
			assert_int_equal(time_in(&seen, i, STATE_RUNNING),
					 expected[i][STATE_RUNNING]);
			assert_int_equal(time_in(&seen, i, STATE_PREEMPTED),
					 expected[i][STATE_PREEMPTED]);
			assert_int_equal(time_in(&seen, i, STATE_ASLEEP) +
						 time_in(&seen, i, STATE_ASLEEP_OR_RUNNABLE),
					 expected[i][STATE_ASLEEP]);
		}
		consumer_free(consumer);
		vec_free(&seen.stretches);
		made_up_free(&recording);
	}
}

static void test_a_wait_across_a_loss_is_unknown(void **state)
{
	struct made_up recording;
	struct collector seen;

	start(&recording);

	struct consumer *consumer = subscribe(&recording, &seen);

	feed(&recording, consumer, 0, 100, PERF_RECORD_SWITCH, ARRIVES);
	feed(&recording, consumer, 0, 200, PERF_RECORD_SWITCH, IS_PREEMPTED);
	feed(&recording, consumer, 0, 300, PERF_RECORD_LOST, 0);
	feed(&recording, consumer, 0, 900, PERF_RECORD_SWITCH, ARRIVES);
	assert_succeeds(consumer->finish(consumer));
	assert_int_equal(time_in(&seen, 0, STATE_RUNNING), 100);
	assert_int_equal(time_in(&seen, 0, STATE_UNKNOWN), 700);
	consumer_free(consumer);
	vec_free(&seen.stretches);
	made_up_free(&recording);
}

static void test_two_sinks_share_one_run(void **state)
{
	struct made_up recording;
	struct collector seen[2];

	start(&recording);

	struct consumer *consumer = subscribe(&recording, &seen[0]);

	assert_ptr_equal(subscribe(&recording, &seen[1]), consumer);
	feed(&recording, consumer, 0, 100, PERF_RECORD_SWITCH, ARRIVES);
	feed(&recording, consumer, 0, 250, PERF_RECORD_SWITCH, IS_PREEMPTED);
	feed(&recording, consumer, 0, 300, PERF_RECORD_SWITCH, ARRIVES);
	assert_succeeds(consumer->finish(consumer));
	consumer_free(consumer);
	assert_int_equal(seen[0].frees + seen[1].frees, 0);
	consumer_free(consumer);
	for (size_t i = 0; i < ARRAY_SIZE(seen); i++) {
		assert_int_equal(time_in(&seen[i], 0, STATE_RUNNING), 150);
		assert_int_equal(time_in(&seen[i], 0, STATE_PREEMPTED), 50);
		assert_int_equal(seen[i].finishes, 1);
		assert_int_equal(seen[i].frees, 1);
		vec_free(&seen[i].stretches);
	}
	assert_int_equal(recording.session.analyses.count, 0);
	made_up_free(&recording);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_random_schedules_give_each_state_its_time),
		cmocka_unit_test(test_a_wait_across_a_loss_is_unknown),
		cmocka_unit_test(test_two_sinks_share_one_run),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
