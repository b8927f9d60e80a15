/* Runs are merged in time order, and streaks may leave the merge and come back without harm. */
#include "support.h"

#include <sys/mman.h>
#include <unistd.h>

#include "base/files.h"
#include "format/recording.h"
#include "format/writer.h"

enum {
	CPUS = 4,
	SAMPLES = 200000, /* more than two windows */
	ROUND = 30000,
	FIRST_THREAD = 100,
	LONGEST_STREAK = 1024,
};

static void add_event(struct writer *writer)
{
	const struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.size = sizeof(attr),
		.sample_period = 1,
		.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME,
		.sample_id_all = 1,
	};

	writer_add_event(writer,
			 &(struct writer_event){ .attr = { (const uint8_t *)&attr, sizeof(attr) },
						 .ids = &(uint64_t){ 1 },
						 .id_count = 1,
						 .name = "ticks" });
}

/* The times are 1 to SAMPLES, dealt among the CPUs. Each CPU changes threads now and then. */
static int make_recording(uint64_t seed)
{
	struct sink sink = { memfd_create("recording", 0), "memory" };
	struct writer *writer = writer_new(&(struct writer_options){ &sink });
	struct outbuf rings[CPUS] = { 0 };
	uint32_t turns[CPUS] = { 0 };

	add_event(writer);
	assert_succeeds(writer_begin(writer));
	for (uint64_t time = 1; time <= SAMPLES; time++) {
		uint32_t cpu = next_random(&seed) % CPUS;
		size_t start = encode_record(&rings[cpu], PERF_RECORD_SAMPLE, 0, false);

		turns[cpu] += next_random(&seed) % 100 == 0;
		encode_u64(&rings[cpu], next_random(&seed), false);
		encode_u32(&rings[cpu], 1, false);
		encode_u32(&rings[cpu], FIRST_THREAD + cpu + CPUS * (turns[cpu] % 2), false);
		encode_u64(&rings[cpu], time, false);
		encode_record_end(&rings[cpu], start, false);
		if (time % ROUND && time < SAMPLES)
			continue;
		for (size_t i = 0; i < CPUS; i++) {
			assert_succeeds(writer_write(writer, rings[i].data, rings[i].size));
			outbuf_free(&rings[i]);
		}
		assert_succeeds(writer_record(writer, RECORD_FINISHED_ROUND, 0, NULL, 0));
	}
	assert_succeeds(writer_finish(writer));
	writer_free(writer);
	lseek(sink.fd, 0, SEEK_SET);
	return sink.fd;
}

static struct recording *open_recording(int fd, unsigned threads, bool takes_streaks)
{
	struct recording *recording;

	assert_succeeds(recording_open(&(struct recording_options){ .fd = fd }, &recording));
	recording_prepare(recording, threads, takes_streaks);
	return recording;
}

static void samples_come_in_time_order(void **state)
{
	for (unsigned threads = 1; threads <= 3; threads += 2) {
		scoped(close_fd) int fd = make_recording(threads);
		struct recording *recording = open_recording(fd, threads, false);
		uint64_t time = 0;
		struct record record;

		for (enum read_state read = READ_RECORD; read != READ_END;) {
			assert_succeeds(recording_next(recording, &record, &read));
			if (read == READ_RECORD && record.type == PERF_RECORD_SAMPLE)
				assert_int_equal(record.time, ++time);
			recording_lend_a_hand(recording);
		}
		assert_int_equal(time, SAMPLES);
		assert_int_equal(recording_totals(recording)->out_of_order, 0);
		recording_close(recording);
	}
}

/* Notes the times of a streak's samples, which must be of one thread and before `limit`. */
static void close_streak(struct recording *recording, struct run *streak, uint64_t limit,
			 bool *seen)
{
	static struct record samples[LONGEST_STREAK];
	size_t count;

	recording_close_streak(recording, streak);
	assert_succeeds(recording_decode_streak(recording, streak, SUM_NONE, samples,
						sizeof(*samples), &count));
	assert_int_equal(count, streak->streak_length);
	for (size_t i = 0; i < streak->streak_length; i++) {
		assert_int_equal(samples[i].tid, samples->tid);
		assert_true(samples[i].time < limit && !seen[samples[i].time]);
		seen[samples[i].time] = true;
	}
	streak->chunk = NULL;
}

static void a_streak_keeps_what_the_merge_has_passed(void **state)
{
	scoped(close_fd) int fd = make_recording(5);
	struct recording *recording = open_recording(fd, 2, true);
	autofree bool *seen = xcalloc(SAMPLES + 1, sizeof(*seen));
	struct run open = { 0 };
	size_t streaks = 0;

	for (enum read_state read = READ_RECORD; read != READ_END;) {
		struct record record;
		struct run next = { 0 };

		assert_succeeds(recording_next(recording, &record, &read));

		bool is_sample = read != READ_END && record.type == PERF_RECORD_SAMPLE;

		if (read == READ_STREAK) {
			next = recording_take_streak(recording);
			streaks++;
		} else if (is_sample) {
			assert_false(seen[record.time]);
			seen[record.time] = true;
		}
		if (open.chunk)
			close_streak(recording, &open, is_sample ? record.time : UINT64_MAX, seen);
		open = next;
	}
	assert_true(streaks > 1000);
	assert_null(memchr(seen + 1, false, SAMPLES));
	assert_int_equal(recording_totals(recording)->records[PERF_RECORD_SAMPLE], SAMPLES);
	assert_int_equal(recording_totals(recording)->out_of_order, 0);
	recording_close(recording);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(samples_come_in_time_order),
		cmocka_unit_test(a_streak_keeps_what_the_merge_has_passed),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
