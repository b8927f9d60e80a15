#include "view/top/held_files.h"

#include <sys/mman.h>
#include <sys/stat.h>

#include "base/files.h"
#include "format/series_records.h"
#include "rewrite/record/drained_records.h"

struct held_section {
	uint64_t offset, size;
};

/* As our own writer makes it, in this machine's byte order. */
struct held_header {
	uint64_t magic, size, attr_size;
	struct held_section attrs, data, event_types;
	uint64_t features[FEATURE_BITS / 64];
};

typedef VEC(struct bytes) byte_runs;

size_t held_file_size(const struct viewed_file *file)
{
	struct stat status;

	return fstat(file->fd, &status) ? 0 : (size_t)status.st_size;
}

void held_files_add(held_files *files, struct viewed_file file, uint64_t time, uint64_t size)
{
	size_t first = files->count;
	uint64_t total = held_file_size(&file);

	vec_push(files, file);
	for (; first; first--) {
		const struct viewed_file *older = &files->items[first - 1];

		total += held_file_size(older);
		if (older->end != older[1].start || older->end + time <= file.end || total > size)
			break;
	}
	for (size_t i = 0; i < first; i++)
		close_fd(&files->items[i].fd);
	files->count -= first;
	memmove(files->items, files->items + first, files->count * sizeof(file));
}

void held_files_close(held_files *files)
{
	vec_each(file, files)
		close_fd(&file->fd);
	vec_free(files);
}

static const struct held_header *header_of(struct bytes file)
{
	return (const struct held_header *)file.data;
}

/* How many of the features before this one the file has. */
static size_t features_before(const struct held_header *header, size_t feature)
{
	size_t count = 0;

	for (size_t i = 0; i < feature; i++)
		count += header->features[i / 64] >> i % 64 & 1;
	return count;
}

/* Of its first and last sample, which the recorder always gives; zeros if it has none. */
static uint64_t sample_times_offset(struct bytes file)
{
	const struct held_header *header = header_of(file);
	const struct held_section *table =
		(const void *)(file.data + header->data.offset + header->data.size);

	return table[features_before(header, FEATURE_SAMPLE_TIME)].offset;
}

/* Only the first file's opening state is needed, and only the last one's mark of its end. */
static void list_records(struct bytes file, bool is_first, bool is_last, byte_runs *runs)
{
	const struct held_section *data = &header_of(file)->data;
	const struct bytes records = { file.data + data->offset, data->size };
	struct bytes run = records;

	records_each(header, records) {
		const uint8_t *start = (const uint8_t *)header, *end = start + header->size;

		if (header->type == RECORD_FINISHED_INIT && !is_first)
			run = (struct bytes){ end, (size_t)(records.data + records.size - end) };
		if (header->type == PERF_RECORD_READ && header->misc == MISC_END_MARK && !is_last)
			run.size = (size_t)(start - run.data);
	}
	vec_push(runs, run);
}

/* The newest file's description serves for all, as the recorder only adds to it. */
static struct error *write_joined(const byte_runs *files, const struct sink *sink)
{
	struct bytes newest = vec_last(files);
	struct held_header header = *header_of(newest);
	uint64_t old_end = header.data.offset + header.data.size, times[2] = { 0 };
	scoped(outbuf_free) struct outbuf features = { 0 };
	byte_runs runs = { 0 };

	vec_push(&runs, (struct bytes){ (const uint8_t *)&header, sizeof(header) });
	vec_push(&runs, (struct bytes){ newest.data + sizeof(header),
					header.data.offset - sizeof(header) });
	header.data.size = 0;
	vec_each(file, files) {
		uint64_t own[2];

		list_records(*file, file == files->items, file == &vec_last(files), &runs);
		header.data.size += vec_last(&runs).size;
		memcpy(own, file->data + sample_times_offset(*file), sizeof(own));
		times[0] = times[0] ?: own[0];
		times[1] = MAX(times[1], own[1]);
	}
	out_bytes(&features, newest.data + old_end, newest.size - old_end);
	memcpy(features.data + sample_times_offset(newest) - old_end, times, sizeof(times));
	for (size_t i = features_before(&header, FEATURE_BITS); i--;)
		((struct held_section *)features.data)[i].offset +=
			header.data.offset + header.data.size - old_end;
	vec_push(&runs, outbuf_bytes(&features));

	struct error *error = NULL;

	vec_each(run, &runs)
		error = error ?: sink_write(sink, run->data, run->size);
	vec_free(&runs);
	return error;
}

struct error *held_files_join(const held_files *files, size_t first, const struct sink *sink)
{
	byte_runs mapped = { 0 };
	struct error *error = NULL;

	for (size_t i = first; i < files->count && !error; i++) {
		size_t size = held_file_size(&files->items[i]);
		void *data = mmap(NULL, size, PROT_READ, MAP_SHARED, files->items[i].fd, 0);

		if (data == MAP_FAILED)
			error = error_errno("cannot read the live recording");
		else
			vec_push(&mapped, (struct bytes){ data, size });
	}
	error = error ?: write_joined(&mapped, sink);
	vec_each(file, &mapped)
		munmap((void *)file->data, file->size);
	vec_free(&mapped);
	return error;
}
