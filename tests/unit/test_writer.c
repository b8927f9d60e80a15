/* Whatever the writer is given, in any of its forms, the reader gives back. */
#include "support.h"

#include <sys/mman.h>
#include <unistd.h>

#include "base/files.h"
#include "format/recording.h"
#include "format/writer.h"

enum {
	SAMPLES = 3000,
	MOST_FRAMES = 1000,
	FIRST_ID = 40,
	SEED = 7,
};

enum form {
	AS_PIPE = 1,
	SWAPPED = 2,
	COMPRESSED = 4,
	UNFINISHED = 8,
	FORMS = 16
};

static const char *const names[] = { "leader", "member" };
static const struct build_id library = { { 1, 2, 3 }, 3 };

static void add_event(struct writer *writer, uint64_t index, bool swap)
{
	scoped(outbuf_free) struct outbuf attr = { 0 };
	uint32_t size = index ? PERF_ATTR_SIZE_VER0 : PERF_ATTR_SIZE_VER5;

	encode_u32(&attr, PERF_TYPE_SOFTWARE, swap);
	encode_u32(&attr, size, swap);
	encode_u64(&attr, index, swap);
	encode_u64(&attr, 1, swap);
	encode_u64(&attr, PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_TIME | PERF_SAMPLE_CALLCHAIN, swap);
	out_repeat(&attr, '\0', (ptrdiff_t)(size - attr.size));
	writer_add_event(writer, &(struct writer_event){ .attr = outbuf_bytes(&attr),
							 .ids = &(uint64_t){ FIRST_ID + index },
							 .id_count = 1,
							 .name = names[index],
							 .group_size = index ? 0 : 2 });
}

/* Runs of every length, from one sample to more than a compressed slice. */
static void write_samples(struct writer *writer, bool swap)
{
	scoped(outbuf_free) struct outbuf run = { 0 };
	uint64_t frames = SEED, runs = SEED;

	for (uint64_t time = 1; time <= SAMPLES; time++) {
		size_t start = encode_record(&run, PERF_RECORD_SAMPLE, 0, swap);
		uint64_t depth = next_random(&frames) % MOST_FRAMES;

		encode_u64(&run, FIRST_ID + time % 2, swap);
		encode_u64(&run, time, swap);
		encode_u64(&run, depth, swap);
		while (depth--)
			encode_u64(&run, next_random(&frames), swap);
		encode_record_end(&run, start, swap);
		if (time < SAMPLES && next_random(&runs) % 40)
			continue;
		assert_succeeds(writer_write(writer, run.data, run.size));
		run.size = 0;
		if (time % 2)
			assert_succeeds(writer_record(writer, RECORD_FINISHED_ROUND, 0, NULL, 0));
	}
}

static void write_recording(int fd, enum form form)
{
	scoped(outbuf_free) struct outbuf host = { 0 };
	bool swap = form & SWAPPED;
	struct sink sink = { fd, "memory" };
	struct writer *writer = writer_new(&(struct writer_options){
		&sink, form & AS_PIPE, swap, form & COMPRESSED ? 1 : 0, .make_extension = true });

	add_event(writer, 0, swap);
	add_event(writer, 1, swap);
	encode_string(&host, "here", swap);
	writer_set_feature(writer, FEATURE_HOSTNAME, outbuf_bytes(&host));
	writer_add_build_id(writer, "/lib", &library, HOST_PID, PERF_RECORD_MISC_USER);
	assert_succeeds(writer_begin(writer));
	write_samples(writer, swap);
	assert_succeeds(form & UNFINISHED ? writer_flush(writer) : writer_finish(writer));
	assert_int_equal(writer_totals(writer).size, lseek(fd, 0, SEEK_CUR));
	writer_free(writer);
}

static void check_samples(struct recording *recording)
{
	uint64_t frames = SEED, time = 0;
	struct record record;

	for (enum read_state state = READ_IDLE; state != READ_END;) {
		assert_succeeds(recording_next(recording, &record, &state));
		if (state != READ_RECORD || record.type != PERF_RECORD_SAMPLE)
			continue;
		assert_int_equal(record.time, ++time);
		assert_string_equal(record.event->name, names[time % 2]);
		assert_int_equal(record.callchain.count, next_random(&frames) % MOST_FRAMES);
		for (size_t i = 0; i < record.callchain.count; i++)
			assert_int_equal(words_at(record.callchain, i), next_random(&frames));
	}
	assert_int_equal(time, SAMPLES);
}

static void every_form_reads_back(void **state)
{
	for (enum form form = 0; form < FORMS; form++) {
		scoped(close_fd) int fd = memfd_create("recording", 0);
		autofree char *path = xasprintf("/proc/self/fd/%d", fd);
		struct recording_options options = { path, .reporter = &(struct reporter){ 0 } };
		struct recording *recording;

		write_recording(fd, form);
		assert_succeeds(recording_open(&options, &recording));

		const struct header *header = recording_header(recording);

		assert_string_equal(header->hostname, "here");
		assert_ptr_equal(header->events.items[1]->leader, header->events.items[0]);
		assert_int_equal(header->build_ids.count, 1);
		assert_true(build_id_equal(&header->build_ids.items->id, &library));
		check_samples(recording);
		recording_close(recording);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(every_form_reads_back) };

	return cmocka_run_group_tests(tests, NULL, NULL);
}
