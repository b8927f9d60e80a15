#include "format/writer.h"

#include <pthread.h>
#include <unistd.h>

#include "base/compression.h"
#include "base/write_behind.h"
#include "format/writer_header.h"

enum {
	/* Records are gathered up to this size; a longer run is written from where it lies. */
	BUFFER_SIZE = 1 << 16,
	/* The stream is flushed this often, so no compressed record expands to more. */
	SLICE_SIZE = 1 << 18,
	/* What readers are told to make room for: a slice, and what is left of the one before. */
	EXPANSION_LIMIT = 2 * SLICE_SIZE,
	COMPRESSION_ZSTD = 1,
};

struct writer {
	struct writer_options options;
	struct description description;
	pthread_mutex_t feature_lock;
	struct outbuf buffer; /* whole records, not yet written */
	uint64_t written;     /* bytes that the sink has taken, ending with a whole record */
	uint64_t data_offset;
	bool has_begun, has_failed;
	struct write_behind *behind; /* or NULL; `written` counts what it holds */

	ZSTD_CCtx *compressor; /* or NULL */
	struct outbuf packed;  /* the current slice, compressed so far */
	size_t slice_size;     /* and before compression */
	uint64_t before_compression, after_compression;
};

struct writer *writer_new(const struct writer_options *options)
{
	struct writer *writer = xcalloc(1, sizeof(*writer));

	writer->options = *options;
	pthread_mutex_init(&writer->feature_lock, NULL);
	writer->description.swap = options->swap;
	if (options->compression_level) {
		writer->compressor = ZSTD_createCCtx();
		if (!writer->compressor)
			out_of_memory();
		ZSTD_CCtx_setParameter(writer->compressor, ZSTD_c_compressionLevel,
				       options->compression_level);
	}
	return writer;
}

void writer_start_thread(struct writer *writer)
{
	writer->behind = write_behind_start(writer->options.sink);
}

static struct error *stop_thread(struct writer *writer)
{
	uint64_t unwritten = 0;
	struct error *error =
		writer->behind ? write_behind_finish(writer->behind, &unwritten) : NULL;

	writer->behind = NULL;
	writer->written -= unwritten;
	writer->has_failed |= unwritten != 0;
	return error;
}

void writer_free(struct writer *writer)
{
	if (!writer)
		return;
	error_free(stop_thread(writer));
	ZSTD_freeCCtx(writer->compressor);
	outbuf_free(&writer->packed);
	outbuf_free(&writer->buffer);
	description_free(&writer->description);
	free(writer);
}

void writer_add_event(struct writer *writer, const struct writer_event *event)
{
	description_add_event(&writer->description, event);
}

void writer_set_feature(struct writer *writer, enum feature feature, struct bytes contents)
{
	if (feature == FEATURE_COMPRESSED || feature == FEATURE_DIR_FORMAT)
		return;
	pthread_mutex_lock(&writer->feature_lock);
	out_bytes(description_feature(&writer->description, feature), contents.data, contents.size);
	pthread_mutex_unlock(&writer->feature_lock);
}

void writer_set_sample_times(struct writer *writer, uint64_t first, uint64_t last)
{
	scoped(outbuf_free) struct outbuf times = { 0 };

	encode_u64(&times, first, writer->options.swap);
	encode_u64(&times, last, writer->options.swap);
	writer_set_feature(writer, FEATURE_SAMPLE_TIME, outbuf_bytes(&times));
}

void writer_copy_description(struct writer *writer, struct writer *from)
{
	const struct description *description = &from->description;

	if (!writer->description.events.count)
		vec_each(event, &description->events)
			writer_add_event(writer, event);
	pthread_mutex_lock(&from->feature_lock);
	for (enum feature feature = 0; feature < FEATURE_BITS; feature++)
		if (description->has_feature[feature])
			writer_set_feature(writer, feature,
					   outbuf_bytes(&description->features[feature]));
	pthread_mutex_unlock(&from->feature_lock);
}

void writer_add_build_id(struct writer *writer, const char *path, const struct build_id *id,
			 int32_t pid, uint16_t cpumode)
{
	struct description *description = &writer->description;
	bool is_record = writer->options.pipe_format && writer->has_begun;

	pthread_mutex_lock(&writer->feature_lock);
	description->has_feature[FEATURE_BUILD_ID] = true;
	encode_build_id(is_record ? &writer->buffer : &description->features[FEATURE_BUILD_ID],
			path, id, pid, cpumode, description->swap);
	pthread_mutex_unlock(&writer->feature_lock);
}

static void describe_compression(struct writer *writer)
{
	if (!writer->compressor)
		return;

	struct outbuf *out = description_feature(&writer->description, FEATURE_COMPRESSED);
	uint64_t after = writer->after_compression;
	const uint64_t fields[] = { 0 /* the version */, COMPRESSION_ZSTD,
				    (uint64_t)writer->options.compression_level,
				    after ? (writer->before_compression + after / 2) / after : 0,
				    EXPANSION_LIMIT };

	for (size_t i = 0; i < ARRAY_SIZE(fields); i++)
		encode_u32(out, (uint32_t)fields[i], writer->options.swap);
}

static struct error *send_bytes(struct writer *writer, const void *data, size_t size)
{
	if (writer->options.divert) {
		writer->options.divert(writer->options.self, (struct bytes){ data, size });
		return NULL;
	}
	if (writer->behind) {
		writer->written += size;
		return write_behind_add(writer->behind, data, size);
	}

	struct error *error = sink_write(writer->options.sink, data, size);

	writer->has_failed |= error != NULL;
	writer->written += writer->has_failed ? 0 : size;
	return error;
}

static struct error *send_buffer(struct writer *writer)
{
	size_t size = writer->buffer.size;

	writer->buffer.size = 0;
	return send_bytes(writer, writer->buffer.data, size);
}

static struct error *send_buffer_if_full(struct writer *writer)
{
	return writer->buffer.size >= BUFFER_SIZE ? send_buffer(writer) : NULL;
}

struct error *writer_begin(struct writer *writer)
{
	struct description *description = &writer->description;
	scoped(outbuf_free) struct outbuf made = { 0 };

	if (writer->options.divert)
		return NULL;
	description_complete(description);
	describe_compression(writer);
	if (writer->options.pipe_format) {
		TRY(encode_pipe_start(description, writer->options.is_for_dwell, &writer->buffer));
	} else {
		if (writer->options.make_extension)
			encode_feature_records(description, &made);
		encode_file_start(description,
				  made.size ? outbuf_bytes(&made) : writer->options.extension,
				  &writer->buffer);
	}
	writer->data_offset = writer->buffer.size;
	encode_units(description, &writer->buffer);
	TRY(send_buffer(writer));
	writer->has_begun = true;
	return NULL;
}

/* The records are not padded: a reader would hand the padding to its decoder. */
static struct error *end_slice(struct writer *writer)
{
	const size_t most = LARGEST_RECORD - RECORD_HEADER_SIZE;
	bool swap = writer->options.swap;

	if (!writer->slice_size)
		return NULL;
	TRY(out_compressed(&writer->packed, writer->compressor, NULL, 0, ZSTD_e_flush));
	for (size_t at = 0; at < writer->packed.size; at += most) {
		size_t size = MIN(most, writer->packed.size - at);

		encode_u32(&writer->buffer, RECORD_COMPRESSED, swap);
		encode_u16(&writer->buffer, 0, swap);
		encode_u16(&writer->buffer, (uint16_t)(RECORD_HEADER_SIZE + size), swap);
		out_bytes(&writer->buffer, writer->packed.data + at, size);
		writer->after_compression += RECORD_HEADER_SIZE + size;
	}
	writer->before_compression += writer->slice_size;
	writer->slice_size = writer->packed.size = 0;
	return send_buffer_if_full(writer);
}

static struct error *write_compressed(struct writer *writer, const uint8_t *records, size_t size)
{
	for (size_t done = 0, part; done < size; done += part) {
		part = MIN(size - done, SLICE_SIZE - writer->slice_size);
		TRY(out_compressed(&writer->packed, writer->compressor, records + done, part,
				   ZSTD_e_continue));
		writer->slice_size += part;
		if (writer->slice_size == SLICE_SIZE)
			TRY(end_slice(writer));
	}
	return NULL;
}

struct error *writer_write(struct writer *writer, const void *records, size_t size)
{
	if (writer->compressor)
		return write_compressed(writer, records, size);
	if (size >= BUFFER_SIZE)
		return send_buffer(writer) ?: send_bytes(writer, records, size);
	out_bytes(&writer->buffer, records, size);
	return send_buffer_if_full(writer);
}

struct error *writer_record(struct writer *writer, uint32_t type, uint16_t misc, const void *body,
			    size_t size)
{
	bool is_compressed = writer->compressor && type < RECORD_FIRST_USER_TYPE;
	scoped(outbuf_free) struct outbuf record = { 0 };
	struct outbuf *out = is_compressed ? &record : &writer->buffer;

	if (size > LARGEST_RECORD - RECORD_HEADER_SIZE)
		return error_new("a record of type %" PRIu32 " cannot hold %zu bytes", type, size);
	if (!is_compressed)
		TRY(end_slice(writer));

	size_t start = encode_record(out, type, misc, writer->options.swap);

	out_bytes(out, body, size);
	encode_record_end(out, start, writer->options.swap);
	return is_compressed ? writer_write(writer, record.data, record.size)
			     : send_buffer_if_full(writer);
}

struct error *writer_flush(struct writer *writer)
{
	return end_slice(writer) ?: send_buffer(writer);
}

static struct error *cut_back(const struct writer *writer)
{
	const struct sink *sink = writer->options.sink;

	if (ftruncate(sink->fd, (off_t)writer->written) ||
	    lseek(sink->fd, (off_t)writer->written, SEEK_SET) < 0)
		return error_errno("cannot write %s", sink->name);
	return NULL;
}

/* The header comes last, so that it never promises features that are not there. */
static struct error *finish_file(struct writer *writer)
{
	const struct sink *sink = writer->options.sink;
	scoped(outbuf_free) struct outbuf end = { 0 }, header = { 0 };

	if (writer->has_failed)
		TRY(cut_back(writer));
	describe_compression(writer);
	encode_file_end(&writer->description, writer->written, &end);
	encode_file_header(&writer->description, writer->data_offset, writer->written, &header);

	struct error *error = sink_write(sink, end.data, end.size);

	if (!error && pwrite(sink->fd, header.data, header.size, 0) != (ssize_t)header.size)
		error = error_errno("cannot write %s", sink->name);
	if (error)
		return error_first(error, cut_back(writer));
	writer->written += end.size;
	return NULL;
}

struct error *writer_finish(struct writer *writer)
{
	struct error *error = writer->has_failed ? NULL : writer_flush(writer);

	error = error_first(error, stop_thread(writer));
	writer->buffer.size = 0;
	if (writer->options.pipe_format || !writer->has_begun)
		return error;
	return error_first(error, finish_file(writer));
}

struct writer_totals writer_totals(const struct writer *writer)
{
	const struct description *description = &writer->description;
	struct writer_totals totals = { .size = writer->written + writer->buffer.size,
					.held_size = writer->slice_size,
					.before_compression = writer->before_compression,
					.after_compression = writer->after_compression };

	for (size_t feature = 0; feature < FEATURE_BITS && !writer->options.pipe_format; feature++)
		if (description->has_feature[feature])
			totals.feature_size += SECTION_SIZE + description->features[feature].size;
	return totals;
}
