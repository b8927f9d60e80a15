/*
 * Writes perf.data, as a file or in pipe format. Add the events and features, begin, write records,
 * and finish. Attrs, features and records are handed over in the output's byte order.
 */
#pragma once

#include "base/build_id.h"
#include "base/sink.h"
#include "format/abi.h"

enum {
	LARGEST_RECORD = 65528, /* in whole words */
	HOST_PID = -1,		/* of a build id or a kernel map: not of a virtual machine */
};

struct writer_options {
	const struct sink *sink; /* for a file: empty and seekable */
	bool pipe_format;
	bool swap;	       /* the output's byte order is not this machine's */
	int compression_level; /* of zstd, for the kernel's records; 0 for none */
	bool is_for_dwell; /* nothing else reads the pipe, so an event may have any number of ids */
	/* A file's extension (see abi.h): made from what is known when it begins, or copied. */
	bool make_extension;
	struct bytes extension;
	/*
	 * In place of a sink: takes the records as they are written. The events and features only
	 * gather, for writer_copy_description().
	 */
	void (*divert)(void *self, struct bytes records);
	void *self;
};

struct writer_event {
	struct bytes attr;   /* of any size; shorter ones are padded to the longest */
	const uint64_t *ids; /* in this machine's byte order */
	size_t id_count;
	const char *name;
	uint32_t group_size;	/* of a leader, itself included; otherwise 0 */
	const char *group_name; /* or NULL */
	const char *unit;	/* these two become EVENT_UPDATE records, unless NULL and 0 or 1 */
	double scale;
};

struct writer;

/* The writer copies everything that it is given, but for the sink and the extension. */
struct writer *writer_new(const struct writer_options *options);
/* Takes NULL. */
void writer_free(struct writer *writer);

void writer_add_event(struct writer *writer, const struct writer_event *event);
/*
 * Sets or replaces a feature, which may be empty. A file takes them until it is finished, a pipe
 * until it begins. EVENT_DESC and GROUP_DESC are made from the events unless they are set.
 * COMPRESSED and DIR_FORMAT describe the output itself, so setting them does nothing.
 */
void writer_set_feature(struct writer *writer, enum feature feature, struct bytes contents);
/* Adds to the BUILD_ID feature, at any time. A pipe that has begun gets a record. */
void writer_add_build_id(struct writer *writer, const char *path, const struct build_id *id,
			 int32_t pid, uint16_t cpumode);
/* Sets the SAMPLE_TIME feature. */
void writer_set_sample_times(struct writer *writer, uint64_t first, uint64_t last);
/*
 * Sets the features that `from` has, and adds its events if there are none yet. Another thread may
 * be adding features and build ids to `from`.
 */
void writer_copy_description(struct writer *writer, struct writer *from);

/* Writes all that comes before the records. */
struct error *writer_begin(struct writer *writer);
/* One or more whole records, which may be kept in a buffer. With compression, kernel types only. */
struct error *writer_write(struct writer *writer, const void *records, size_t size);
/* One record from its body, which is padded to 8 bytes. Types from 64 up are never compressed. */
struct error *writer_record(struct writer *writer, uint32_t type, uint16_t misc, const void *body,
			    size_t size);
/* From now until it is finished, a thread writes to the sink, and a failure is given late. */
void writer_start_thread(struct writer *writer);
/* Hands the sink, or that thread, all that has been written. */
struct error *writer_flush(struct writer *writer);
/*
 * Flushes, and gives a file its features and its final header. After a failed write it may still
 * be called: the file is then cut back to the records that were written whole.
 */
struct error *writer_finish(struct writer *writer);

struct writer_totals {
	uint64_t size;	       /* of the output so far, with what is buffered */
	uint64_t held_size;    /* of records that the compressor still holds */
	uint64_t feature_size; /* about what finishing a file will add */
	uint64_t before_compression, after_compression;
};

struct writer_totals writer_totals(const struct writer *writer);

/* For building features and records. */
void encode_u16(struct outbuf *out, uint16_t value, bool swap);
void encode_u32(struct outbuf *out, uint32_t value, bool swap);
void encode_u64(struct outbuf *out, uint64_t value, bool swap);
/* The text and enough zeros, at least one, to fill a multiple of `alignment` bytes. */
void encode_padded(struct outbuf *out, const char *text, size_t alignment);
/* A feature's string: a u32 length, and the text padded with zeros. */
void encode_string(struct outbuf *out, const char *text, bool swap);
/* Starts a record and returns where; encode_record_end() pads it and fills in its size. */
size_t encode_record(struct outbuf *out, uint32_t type, uint16_t misc, bool swap);
void encode_record_end(struct outbuf *out, size_t start, bool swap);
